/* A workload may make no userspace exit at all, so its blocks are slices of time. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "bench/run/io/io.h"
#include "bench/stats/rounds.h"
#include "guest/shared/random.h"

/* Short slices cancel more drift, but each must hold a couple of queues' worth of operations. */
#define SHORTEST_SLICE 0.001
#define QUEUES_A_SLICE 2
#define QUEUES_TIMED 4
#define SETTLE_SHARE 0.15 /* of a slice, for requests in flight from the one before */

struct session {
    struct io_launch *launch;
    struct backends backends;
    struct preload preload;
    struct qemu qemu;
    bool network;
    uint64_t operations[ARENA_SLOTS], exits[ARENA_SLOTS];
};

static int let_run(struct session *session, double seconds, struct error *error)
{
    if (session->network)
        TRY(network_receive(&session->backends, seconds_now() + seconds, error));
    else
        usleep((useconds_t)(seconds * 1e6));
    return qemu_check(&session->qemu, &session->launch->what, error);
}

static uint64_t guest_operations(const struct session *session)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < session->launch->what.vcpus; i++)
        sum += session->qemu.status[i].operations;
    return sum;
}

/* Packets count where they arrive: a sender cannot tell that they were dropped. */
static uint64_t operations(const struct session *session)
{
    return session->network ? session->backends.received : guest_operations(session);
}

/* Until every vCPU has had its whole queue served. The watchdog bounds this. */
static int await_traffic(struct session *session, struct error *error)
{
    const struct io_case *what = &session->launch->what;
    for (uint32_t i = 0; i < what->vcpus; i++)
        while ((session->network ? session->backends.received_from[i]
                                 : session->qemu.status[i].operations) < 2 * (uint64_t)what->depth)
            TRY(let_run(session, 0.002, error));
    if (!preload_threads(&session->preload))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this QEMU did not load the library; use a dynamically linked one");
    return STATUS_OK;
}

/* The level is the logarithm of the rate, so that a difference within a round is a ratio. */
static int run_slice(struct session *session, uint32_t cell, double seconds, double *level,
                     struct error *error)
{
    uint64_t exits_before, exits, runs;
    session->preload.shared->held = (int32_t)cell;
    TRY(let_run(session, seconds * SETTLE_SHARE, error));
    preload_count(&session->preload, PRELOAD_REASONS, cell, &exits_before, &runs);
    uint64_t before = operations(session);
    double start = seconds_now();
    TRY(let_run(session, seconds * (1 - SETTLE_SHARE), error));
    uint64_t done = operations(session) - before;
    *level = done ? log((double)done / (seconds_now() - start)) : NAN;
    preload_count(&session->preload, PRELOAD_REASONS, cell, &exits, &runs);
    session->operations[cell] += done;
    session->exits[cell] += exits - exits_before;
    if (done)
        child_alive();
    return STATUS_OK;
}

static int run_rounds(struct session *session, struct rounds *rounds, struct error *error)
{
    const struct io_launch *launch = session->launch;
    uint32_t cells = (uint32_t)launch->plan->cell_count;
    uint64_t random = launch->seed;
    double start = seconds_now();
    for (uint64_t enough =
             operations(session) + (uint64_t)QUEUES_TIMED * launch->what.depth * launch->what.vcpus;
         operations(session) < enough;)
        TRY(let_run(session, SHORTEST_SLICE / 2, error));
    double slice = fmax((seconds_now() - start) / QUEUES_TIMED * QUEUES_A_SLICE, SHORTEST_SLICE);
    for (double end = seconds_now() + launch->seconds;
         rounds->total < 2 || seconds_now() + slice * cells / 2 < end;) {
        double sum = 0;
        uint32_t order[ARENA_SLOTS];
        double levels[ARENA_SLOTS];
        random_order(&random, order, cells);
        for (uint32_t i = 0; i < cells; i++) {
            TRY(run_slice(session, order[i], slice, &levels[order[i]], error));
            sum += levels[order[i]];
        }
        /* A slice in which nothing finished has no rate, and means that slices are too short. */
        if (isnan(sum))
            slice *= 1.5;
        else
            rounds_add(rounds, levels);
    }
    return STATUS_OK;
}

static int keep_results(struct session *session, const struct rounds *rounds, struct error *error)
{
    struct io_launch *launch = session->launch;
    for (size_t cell = 0; cell < launch->plan->cell_count; cell++) {
        uint64_t exits, runs;
        TRY(preload_check(&session->preload, cell, error));
        preload_count(&session->preload, PRELOAD_REASONS, cell, &exits, &runs);
        /* Each vCPU may have been stopped between its last mitigation and the count of that exit.
         */
        if (runs - exits > launch->what.vcpus)
            return FAIL(error, STATUS_FAILED,
                        "the counts disagree: %lu userspace exits and %lu mitigation runs", exits,
                        runs);
        launch->tallies[cell].iterations += session->operations[cell];
        launch->tallies[cell].runs = launch->tallies[cell].user_exits += session->exits[cell];
    }
    for (size_t i = 0; i < launch->plan->count; i++) {
        const struct plan_entry *entry = &launch->plan->entries[i];
        double level = rounds_level(rounds, entry->cell, NO_CELL, 0, 1);
        launch->figures[i].rate = exp(level);
        launch->figures[i].control_rate =
            exp(level - rounds_level(rounds, entry->cell, entry->control, 0, 1));
        launch->figures[i].exits_per_op =
            (double)session->exits[entry->cell] / (double)session->operations[entry->cell];
    }
    return STATUS_OK;
}

/*
 * Where there are enough CPUs, each vCPU gets one, and we and QEMU's other threads the rest.
 * Returns how many were set aside.
 */
static uint32_t divide_cpus(const struct io_launch *launch, size_t *own)
{
    cpu_set_t rest = io_cpus(launch->plan);
    uint32_t count = 0;
    for (size_t n = CPU_SETSIZE;
         n-- > 0 && count < launch->what.vcpus && io_has_room(launch->plan, &launch->what);) {
        if (CPU_ISSET(n, &rest)) {
            CPU_CLR(n, &rest);
            own[count++] = n;
        }
    }
    cpus_use(&rest);
    return count;
}

static void pin_vcpus(const struct preload *preload, const size_t *own, uint32_t count)
{
    for (uint32_t i = 0; i < LEAST(count, preload_threads(preload)); i++) {
        cpu_set_t set;
        CPU_ZERO(&set);
        CPU_SET(own[i], &set);
        sched_setaffinity(preload->shared->threads[i].id, sizeof(set), &set);
    }
}

static int launch_job(void *argument, struct error *error)
{
    struct io_launch *launch = argument;
    struct session session = {.launch = launch,
                              .network = launch->what.workload->backend != BACKEND_DISK};
    struct rounds rounds;
    size_t own[IO_MAX_VCPUS] = {0};
    uint32_t pinned = divide_cpus(launch, own);
    TRY((session.network ? network_open : disks_open)(&session.backends, &launch->what, error));
    TRY(plan_preload(launch->plan, &session.preload, launch->seed, error));
    session.preload.shared->held = 0;
    preload_export(&session.preload);
    TRY(qemu_start(&session.qemu, launch->plan, &launch->what, &session.backends,
                   !launch->slow_firmware, error));
    TRY(await_traffic(&session, error));
    pin_vcpus(&session.preload, own, pinned);

    uint64_t sent = guest_operations(&session), received = operations(&session);
    rounds_open(&rounds, launch->plan->cell_count);
    TRY(run_rounds(&session, &rounds, error));
    launch->sent += guest_operations(&session) - sent;
    launch->received += operations(&session) - received;
    qemu_stop(&session.qemu);
    if (!session.network)
        TRY(disks_check(&session.backends, &launch->what, error));
    return keep_results(&session, &rounds, error);
}

int io_launch_run(struct io_launch *launch, struct error *error)
{
    /* The default firmware takes seconds to start on a software KVM. */
    struct child child = {.what = "the guest under QEMU",
                          .job = launch_job,
                          .argument = launch,
                          .patience = launch->plan->setting.host.patience * 5};
    int status = child_run(&child, error);
    if (status != STATUS_FAILED || launch->slow_firmware || !strstr(error->text, "qboot.rom"))
        return status;
    launch->slow_firmware = true;
    return child_run(&child, error);
}
