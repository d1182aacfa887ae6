/* One turn of a side, in the process that measures it. */
#include "bench/compare/turns/sides.h"
#include "bench/measure/describe.h"
#include "bench/measure/run.h"
#include "bench/result/save.h"

#define SECONDS_AN_EXIT 0.25

/* What would distort the cost of a VM exit is part of a command's time, so it needs no warning. */
static struct result *describe_without_concerns(struct session *session)
{
    struct result *kept = session->result, *result = describe_run(session, &measure_kind);

    session->result = kept;
    result->warnings.count = 0;
    if (session->env.host.emulated)
        result_mark_functional(result, "the CPU is emulated");
    return result;
}

static void add_command_row(struct result *result, const struct side_job *job, double mean_seconds,
                            double runs)
{
    struct row *row = result_add_row(result);

    row->key = (struct row_key){
        .workload = COMMAND_WORKLOAD, .exit = COMMAND_WORKLOAD, .mitigation = "none", .depth = NAN};
    row->status = ROW_OK;
    row->variant.command_digest = work_digest(&job->work, job->cpu >= 0);
    row->counts.iterations = (int64_t)runs;
    row->quoted = (struct quoted_marks){UNIT_NS, state_names[STATE_ALL], BASIS_MEASURED};
    row->figures[QUOTED] = row->figures[QUOTED_NS] = lone_value(1e9 * mean_seconds);
    row->figures[CYCLES] = lone_value(mean_seconds * result->host.tsc_hz);
}

static int time_command(struct session *session, const struct side_job *job,
                        struct timings *timings, struct result **result)
{
    double start = seconds_now(), sum = 0;
    uint64_t runs = 0;
    int bad_status = 0;
    cpu_set_t cpus = only_cpu(session->env.host.number);

    for (; runs < job->runs || seconds_now() < start + job->seconds; runs++) {
        struct command_run run = {.control = job->control,
                                  .cpus = job->cpu >= 0 ? &cpus : NULL,
                                  .time_limit = job->time_limit};
        TRY(work_run(&job->work, &run));
        PUSH(*timings, timing_of(&run));
        bad_status = run.exit_status ? run.exit_status : bad_status;
        sum += job->by_cpu_time ? cpu_seconds_of(&run.usage) : run.seconds;
    }
    *result = describe_without_concerns(session);
    (*result)->method.seconds = seconds_now() - start;
    if (bad_status)
        result_warn(*result, "%s ended with status %d in some or all of its runs.",
                    basename(job->work.command.items[0]), bad_status);
    add_command_row(*result, job, sum / (double)runs, (double)runs);
    return STATUS_OK;
}

int job_measure(struct session *session, const struct side_job *job, struct timings *timings,
                struct result **result)
{
    SCOPED(texts) exits = {0};

    if (job->work.command.count)
        return time_command(session, job, timings, result);
    PUSH_ALL(exits, job->exits);
    PUSH(exits, NULL);
    struct auxiliary_run run = {
        .site = "vmm",
        .exits = exits.items,
        .mitigations = NO_NAMES,
        .seconds = fmax(SECONDS_AN_EXIT * (double)(job->exits.count * job->runs), job->seconds)};
    TRY(session_try_kvm(session));
    TRY(auxiliary_run(session, run, result));
    if (*result && (*result)->rows.count)
        return STATUS_OK;
    if (session->env.no_kvm)
        return UNAVAILABLE("%s; --exit=syscall needs no VM", session->env.no_kvm);
    return STATUS_FAILED;
}

/* What follows the line is the command's input, so the offset must end up just after it. */
static const char *first_line_of_input(void)
{
    char *line = NULL;
    size_t room = 0;
    ssize_t length = getline(&line, &room, stdin);

    fflush(stdin);
    return length > 0 ? textf("%.*s", (int)length - 1, line) : "";
}

static int take_input(struct work *work)
{
    uint64_t expected = work->input_size;
    const char *warning;

    if (!expected)
        return memory_file(NULL, 0, &work->input);
    TRY(work_keep_input(work, &warning));
    if (work->input_size == expected)
        return STATUS_OK;
    return FAILED("it got %lu of the %lu bytes of standard input; make its prefix pass that on, or "
                  "if the command needs none, add </dev/null",
                  work->input_size, expected);
}

static int imitate_the_caller(const struct side_job *job)
{
    EACH(variable, job->environment) {
        putenv((char *)variable);
    }
    if (job->folder && chdir(job->folder) != 0)
        return FAILED("the guest does not have the working folder; virtme-ng hides /run, /var/tmp "
                      "and before its release 1.26 /tmp, so work elsewhere");
    return STATUS_OK;
}

static void warn_of_an_unfair_guest(const struct host *host, const struct side_job *job,
                                    struct result *result)
{
    const char *line = or_else(host_line(host, "/proc/cmdline"), "");

    if (job->folder && access(".", W_OK) != 0)
        result_warn(result, "A guest cannot write to the working folder.");
    if (job->boot_options && !strstr(line, job->boot_options))
        result_warn(result, "The guest with '%s' did not get those boot options.",
                    job->boot_options);
}

static int do_job(struct session *session, struct side_job *job, struct timings *timings,
                  struct result **result)
{
    TRY(session_open(session));
    TRY(imitate_the_caller(job));
    TRY(take_input(&job->work));
    TRY(job_measure(session, job, timings, result));
    warn_of_an_unfair_guest(&session->env.host, job, *result);
    return STATUS_OK;
}

static void answer(int status, const struct timings *timings, const struct result *result)
{
    printf("\n" TURN_ANSWER "\n%d %zu\n", status, timings->count);
    EACH(timing, *timings) {
        printf("%.9f %.0f\n", timing.seconds, timing.faults);
    }
    if (status)
        puts(error_text());
    else
        result_write(result, stdout);
    puts(TURN_END);
}

int job_serve(struct session *session, struct request *request, const struct texts *parts)
{
    const char *text = texts_join(parts, "");
    SCOPED(timings) timings = {0};
    struct side_job job = {0};
    struct result *result = NULL;

    TRY(job_decode(same_text(text, "-") ? first_line_of_input() : text, &job));
    puts("\n" TURN_STARTED);
    fflush(stdout);
    request->cpu = job.cpu;
    int status = do_job(session, &job, &timings, &result);
    answer(status, &timings, result);
    return status;
}
