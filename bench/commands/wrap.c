/* `wrap`: the same mitigations and method, inside a VMM that is not ours. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/analysis/summarise.h"
#include "bench/cli/command.h"
#include "bench/drive/wrap/program.h"
#include "bench/engine/describe.h"
#include "bench/engine/launches.h"
#include "host-vmm/base/child.h"
#include "host-vmm/kvm/reasons.h"

enum { STRETCHES = 20, SETTLE_MICROSECONDS = 20000 };

struct options {
    bool hold, control;
};

struct job {
    struct call *call;
    struct source source;
    struct collector collector;
    struct subject_spec spec;
    bool in_play[ARENA_SLOTS];
    struct subject *by_reason[PRELOAD_REASONS];
    uint64_t threads;
    double seconds;
    /* What ended the run early. The launch itself still counts. */
    int status;
    struct error error;
};

static void name_control(struct row *row)
{
    row->key.mitigation = keep("%s:control", row->key.mitigation);
    row->note = keep("its control, %s, was held", row->control);
    row->code.sha256 = NULL;
}

static struct subject *subject_of(void *self, size_t reason)
{
    struct job *job = self;
    const struct options *own = job->call->own;
    struct session *session = job->call->session;
    if (job->by_reason[reason])
        return job->by_reason[reason];
    job->spec.exit = exit_reason_name(reason);
    struct subject *subject = subject_open(session, job->spec);
    /* With one launch, stretches of it stand in for launches. */
    subject->stretches = job->source.launches == 1 ? STRETCHES : 1;
    if (exit_reason_sleeps(reason))
        subject_withdraw(subject, ROW_NOT_APPLICABLE,
                         "the thread may sleep after this exit, so it is counted and not timed",
                         false);
    if (own->control)
        name_control(subject->rows[job->spec.held - session->plan.entries]);
    PUSH(job->source.subjects, subject);
    job->by_reason[reason] = subject;
    return subject;
}

static void fail_refused_rows(struct subject *subject, const struct preload *preload)
{
    const struct plan *plan = &subject->session->plan;
    for (size_t i = 0; i < plan->count; i++) {
        struct row *row = subject->rows[i];
        struct pair pair = plan->entries[i].pair;
        struct error why;
        if (!row || row->status != ROW_OK)
            continue;
        if (preload_check(preload, pair.cell, &why) || preload_check(preload, pair.control, &why))
            row_withdraw(row, ROW_FAILED, why.text);
    }
}

static void count_exits(struct job *job, const struct preload *preload)
{
    job->threads += preload_threads(preload);
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
        for (uint32_t cell = 0; cell < job->call->session->plan.cell_count; cell++) {
            struct counts counts = preload_counts(preload, reason, cell);
            if (counts.user_exits)
                ledger_count(&subject_of(job, reason)->sheet->ledger, cell, counts);
        }
    }
    EACH(subject, job->source.subjects) {
        subject->expected.slack = preload_threads(preload);
        fail_refused_rows(subject, preload);
    }
}

static int run_command(struct job *job, const struct preload *preload, struct error *error)
{
    char *const *words = (char *const *)job->call->operands.items;
    int *state = &job->call->wrapped;
    double start = seconds_now();
    struct ending ending = {.state = -1};
    TRY(program_watch(words, preload, &job->collector, &ending, error));
    *state = ending.state;
    job->source.over |= ending.signalled;
    if (ending.left_running) {
        preload->shared->held = PRELOAD_IDLE;
        result_warn(job->call->session->result,
                    "The VMM (thread %d) is still running. The library stays loaded in it and does "
                    "nothing more; the figures cover the time until now.",
                    ending.left_running);
        usleep(SETTLE_MICROSECONDS);
    }
    job->seconds += seconds_now() - start;
    count_exits(job, preload);
    job->source.over |= WIFSIGNALED(*state);
    if (WIFSIGNALED(*state) && WTERMSIG(*state) == SIGSYS)
        return FAIL(error, STATUS_FAILED,
                    "%s was killed by its seccomp filter, which forbids a system call of the route "
                    "or the library; turn the filter off or choose another --ibpb-route",
                    words[0]);
    if (job->source.subjects.count)
        return STATUS_OK;
    TRY(preload_check(preload, 0, error));
    program_explain_silence(words[0], preload, error);
    return STATUS_FAILED;
}

/* A user's command is never run again to make up for a failure, so none is passed on. */
static int launch_command(struct source *source, struct launch *launch, struct error *error)
{
    struct job *job = source->self;
    struct preload preload;
    (void)error;
    job->status =
        plan_preload(&launch->session->plan, job->in_play, launch->seed, &preload, &job->error);
    /* A held run is there for a benchmark of the user's, which the references would slow. */
    if (!job->status && !job->spec.held)
        preload.shared->core_probe = launch->session->setting.host.core_probe;
    if (!job->status)
        job->status = run_command(job, &preload, &job->error);
    preload_close(&preload);
    collector_clear(&job->collector);
    source->over |= job->status != STATUS_OK;
    return STATUS_OK;
}

static void finish_subject(const struct job *job, struct subject *subject)
{
    const struct plan *plan = &subject->session->plan;
    double exits = 0;
    for (size_t cell = 0; cell < plan->cell_count; cell++)
        exits += (double)subject->counts[cell].user_exits;
    for (size_t i = 0; i < plan->count; i++) {
        struct row *row = subject->rows[i];
        if (!row)
            continue;
        row->exits_per_second = exits / job->seconds;
        if (row->status == ROW_OK && known_values(&row->launches[CYCLES]) < 2)
            row_withdraw(row, ROW_NOT_APPLICABLE, "there were too few exits of this kind to time");
    }
}

static void finish_result(const struct job *job, struct result *result)
{
    result->method.seconds = job->seconds;
    result->method.vcpu_threads = (double)job->threads;
    result->method.hold = flag_of(job->spec.held != NULL);
    if (job->source.launches == 1)
        result->method.interval_basis =
            keep("up to %d consecutive stretches of one launch. They share one code placement, so "
                 "another launch may fall outside; --launches=10 runs the command ten times",
                 STRETCHES);
    if (job->collector.other_core_type)
        result_warn(result,
                    "%lu samples from the other core type were left out; pin the VMM, or choose "
                    "the type with --cpu.",
                    job->collector.other_core_type);
    EACH(subject, job->source.subjects) {
        finish_subject(job, subject);
    }
}

/* Before the program starts: nobody wants to learn after a long run that a row was missing. */
static int choose_cells(struct job *job, struct error *error)
{
    const struct options *own = job->call->own;
    const struct request *request = &job->call->request;
    const struct plan *plan = &job->call->session->plan;
    if (own->control && !own->hold)
        return FAIL(error, STATUS_USAGE, "--control goes with --hold; add that");
    if (own->hold && (request->mitigations.count != 1 || plan->count > 2 || request->baseline))
        return FAIL(error, STATUS_USAGE,
                    "--hold keeps one mitigation on; name exactly one with --mitigation, and no "
                    "--baseline");
    for (const struct plan_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++)
        if (entry->named && entry->mitigation.reason)
            return FAIL(error, STATUS_UNAVAILABLE,
                        "%s cannot run on this host, so the command was not started: %s",
                        entry->mitigation.name, entry->mitigation.reason);
    job->spec.reach = REACH_USER_EXIT;
    job->spec.channels = CHANNEL_VMM + 1;
    if (own->hold) {
        job->spec.held = &plan->entries[plan->count - 1];
        job->spec.held_cell =
            own->control ? job->spec.held->pair.control : job->spec.held->pair.cell;
    }
    for (uint32_t cell = 0; cell < plan->cell_count; cell++)
        job->in_play[cell] = !own->hold || cell == job->spec.held_cell;
    return STATUS_OK;
}

static int run_job(struct job *job, struct error *error)
{
    static const char *const defaults[] = {"ibpb", "bhb-long", NULL};
    struct session *session = job->call->session;
    TRY(session_open(session, error));
    TRY(session_plan(session, defaults, error));
    TRY(choose_cells(job, error));
    describe_run(session, "wrap");
    TRY(launches_run(session, &job->source, 1, (struct budget){0}, error));
    finish_result(job, session->result);
    int status =
        job->source.subjects.count ? session_conclude(session, STATUS_OK, error) : STATUS_OK;
    if (job->status)
        *error = job->error;
    return job->status ? job->status : status;
}

static int run(struct call *call, struct error *error)
{
    struct job *job = allocate(1, sizeof(*job));
    job->call = call;
    job->source = (struct source){.label = "the command",
                                  .launch = launch_command,
                                  .self = job,
                                  .weight = 1,
                                  .launches = MOST(call->request.launches, 1)};
    job->collector.session = call->session;
    job->collector.in_play = job->in_play;
    job->collector.subject_of = subject_of;
    job->collector.self = job;
    int status = run_job(job, error);
    free(job->source.subjects.items);
    free(job);
    return status;
}

static const struct option_spec options[] = {
    {"hold", NULL, "keep one mitigation on for the whole run", parse_flag,
     .offset = offsetof(struct options, hold)},
    {"control", NULL, "with --hold: keep its control on instead", parse_flag,
     .offset = offsetof(struct options, control)},
    {0},
};

COMMAND(.name = "wrap", .usage = "wrap [OPTIONS] -- COMMAND...",
        .summary = "measure inside a real VMM such as QEMU", .rank = 40,
        .traits = COMMAND_SEEDED | COMMAND_STARTS_PROCESSES | COMMAND_WRAPS, .least_operands = 1,
        .most_operands = SIZE_MAX, .site = "preload", .shared_options = TIMING_OPTIONS,
        .options = options, .options_size = sizeof(struct options), .run = run);
