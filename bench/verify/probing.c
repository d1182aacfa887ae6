/* Runs the probes' jobs, with a fresh process and placement for each launch. */
#include "bench/cli/progress.h"
#include "bench/verify/effects/published.h"
#include "bench/verify/findings.h"
#include "bench/verify/probes/probes.h"
#include "host-vmm/sites/code_area.h"
#include "lib/method/random.h"

enum { LAUNCHES = 15, EMULATED_LAUNCHES = 2 };

/* In shared memory. */
struct answer {
    double cycles[LAUNCHES];
    struct branch_counts counts;
};

struct probe_launch {
    const struct host *host;
    const struct probe_readings *readings;
    struct answer *answers;
    size_t number;
    uint64_t seed;
};

static int run_job(struct probe_launch *launch, struct code_area *area, size_t index)
{
    const struct probe_job *job = &launch->readings->items[index].job;
    struct code chain = chain_code(job->chain_kind, job->chain_length);
    UNUSED SCOPED_POINTER(void) chain_bytes = (void *)chain.bytes;
    struct action actions[] = {{.code = job->code.bytes ? job->code : chain},
                               {.code = sequence_find("none")->code}};

    TRY(code_area_move(area, actions, COUNT(actions), &launch->seed));
    if (job->kind != JOB_COUNT)
        launch->answers[index].cycles[launch->number] =
            probe_time(job, area->callables[0], area->callables[1], &launch->seed);
    else if (launch->number == 0)
        launch->answers[index].counts = count_branches(area->callables[0], area->runs);
    return STATUS_OK;
}

static int run_launch(void *argument)
{
    struct probe_launch *launch = argument;
    struct action none = {.code = sequence_find("none")->code};
    struct code_area area;

    TRY(cpu_pin(launch->host->number));
    TRY(code_area_open(&area, (struct action[]){none, none}, 2, launch->host, -1, &launch->seed));
    for (size_t i = 0; i < launch->readings->count; i++) {
        TRY(run_job(launch, &area, i));
        child_alive();
    }
    return STATUS_OK;
}

static int read_cpu(void *self, struct probe_readings *readings)
{
    struct session *session = self;
    const struct host *host = &session->env.host;
    size_t launches = host->emulated ? EMULATED_LAUNCHES : LAUNCHES;
    size_t size = MOST(readings->count, 1) * sizeof(struct answer);
    struct probe_launch launch = {host, readings, shared_allocate(size), 0, 0};
    int status = STATUS_OK;

    for (; launch.number < launches && readings->count && !status; launch.number++) {
        struct child child = {"a probe", run_launch, &launch, .timeout = 3 * host->timeout};
        progress_show("probing", (double)launch.number / (double)launches, 0);
        launch.seed = random_next(&session->probe_random);
        status = child_run(&child);
    }
    for (size_t i = 0; i < readings->count; i++) {
        readings->items[i].signal = trimmed_interval(launch.answers[i].cycles, launches);
        readings->items[i].counts = launch.answers[i].counts;
    }
    shared_free(launch.answers, size);
    if (session->result->kind == &verify_kind)
        session->result->method.launches = (int64_t)launches;
    return status;
}

static const char *published_size(const struct host_record *host, const char *name)
{
    const struct published *found = published_for(host, name);

    return found ? textf("%s (%s)", found->figure, found->source) : NULL;
}

int predictors_open(struct session *session, struct predictors *predictors, struct sizes *sizes)
{
    const struct host *host = &session->env.host;

    session->probe_random = session->request->seed;
    *predictors =
        (struct predictors){.prober = {read_cpu, session, host->emulated, host->shadow_stack}};
    sizes->history.published = published_size(&session->result->host, "history");
    sizes->returns.published = published_size(&session->result->host, "returns");
    if (host->cpu.return_stack)
        sizes->returns.enumerated = host->cpu.return_stack;
    return predictors_measure(predictors, sizes);
}
