/* Runs the rounds of one launch. */
#include "bench/run/launch.h"

#include <math.h>
#include <string.h>

#include "bench/stats/rounds.h"
#include "guest/shared/random.h"
#include "host-vmm/kvm/stream.h"
#include "host-vmm/mitigations/stage.h"

/* The first round is warm-up, and the next three give both kinds of round. */
enum { LEAST_ROUNDS = 4, MAX_GUESTS = 8 };

struct guest {
    struct machine machine;
    uint32_t entries[ARENA_SLOTS];
    uint64_t tsc_offset;
};

/* The child's working state. */
struct bench {
    struct launch *launch;
    uint64_t random;
    uint32_t cells[ARENA_SLOTS], cell_count;
    struct guest guests[MAX_GUESTS], *guest_of[ARENA_SLOTS];
    size_t guest_count;
    bool streaming, counts_exits;
    struct stage stage;
    struct stream stream;
};

bool cell_applies(const struct plan *plan, size_t cell, const struct abi_exit *exit)
{
    if (plan->own_guest[cell])
        return exit->kind != EXIT_KIND_NONE;
    return cell == 0 || plan->setting.site == SITE_GUEST || exit_reaches_userspace(exit);
}

static int add_guest(struct bench *bench, const struct guest_config *config, struct error *error)
{
    const struct plan *plan = bench->launch->plan;
    if (bench->guest_count == MAX_GUESTS)
        return FAIL(error, STATUS_FAILED,
                    "more than %d guest configurations in one run; measure fewer at once",
                    MAX_GUESTS);
    struct guest *guest = &bench->guests[bench->guest_count++];
    TRY(machine_open(&guest->machine, &plan->setting.image, bench->launch->exit->facilities, config,
                     error));
    guest->tsc_offset = tsc_offset(&guest->machine);
    /* Every guest gets the same placement, so that it cancels between two of them. */
    uint64_t placement = ~bench->launch->seed;
    return stage_fill(guest->machine.ram + plan->setting.image.note.arena, plan->cells,
                      plan->cell_count, &placement, guest->entries, error);
}

static int set_up(struct bench *bench, struct error *error)
{
    const struct launch *launch = bench->launch;
    const struct plan *plan = launch->plan;
    const struct host *host = &plan->setting.host;
    TRY(cpu_pin(host->number, error));
    TRY(add_guest(bench, &plan->setting.config, error));
    for (uint32_t cell = 0; cell < (launch->baseline_only ? 1 : plan->cell_count); cell++) {
        if (!cell_applies(plan, cell, launch->exit))
            continue;
        if (plan->own_guest[cell])
            TRY(add_guest(bench, &plan->cells[cell].config, error));
        bench->guest_of[cell] = &bench->guests[plan->own_guest[cell] ? bench->guest_count - 1 : 0];
        bench->cells[bench->cell_count++] = cell;
        child_alive();
    }
    /* A software KVM handles many of the guest's exits inside one of its own. */
    bench->counts_exits = strcmp(host->module, "vmx") == 0 || strcmp(host->module, "svm") == 0;
    bench->streaming = plan->setting.site == SITE_VMM && exit_reaches_userspace(launch->exit);
    if (!bench->streaming)
        return STATUS_OK;
    struct machine *machine = &bench->guests[0].machine;
    TRY(stage_open(&bench->stage, plan->cells, plan->cell_count, host, machine->vcpu,
                   &bench->random, error));
    stream_begin(&bench->stream, machine, launch->exit, bench->stage.loops, bench->stage.runs);
    return STATUS_OK;
}

static int host_timed(struct bench *bench, uint32_t cell, bool direct, struct stamp *stamps,
                      uint64_t *runs, struct error *error)
{
    struct stage *stage = &bench->stage;
    struct route *route = &stage->routes[cell];
    stage->runs[cell] = route->refusals = 0;
    TRY(stream_block(&bench->stream, stage->arms[cell], direct, stamps, error));
    *runs = stage->runs[cell] - route->refusals;
    route_restore(route);
    return STATUS_OK;
}

static int guest_timed(struct bench *bench, uint32_t cell, bool direct, struct stamp *stamps,
                       uint64_t *runs, struct error *error)
{
    const struct plan *plan = bench->launch->plan;
    struct machine *machine = &bench->guest_of[cell]->machine;
    size_t slot = direct && plan->cells[cell].probe_code.size ? plan->cell_count : cell;
    uint64_t interruptions = machine->interruptions;
    machine->mailbox->entry = bench->guest_of[cell]->entries[slot];
    machine->mailbox->runs[slot] = 0;
    TRY(machine_command(machine, direct ? COMMAND_DIRECT : COMMAND_BLOCK, bench->launch->exit,
                        error));
    *runs = machine->mailbox->runs[slot];
    memcpy(stamps, machine->mailbox->stamps, sizeof(machine->mailbox->stamps));
    /* The guest cannot tell which sample was hit, so the whole block goes. */
    if (machine->interruptions != interruptions || sched_getcpu() != plan->setting.host.number)
        for (size_t i = 0; i < BLOCK_EXITS; i++)
            stamps[i].interrupted = 1;
    return STATUS_OK;
}

static int run_block(struct bench *bench, uint32_t cell, bool direct, bool keep, double *level,
                     struct error *error)
{
    const struct plan *plan = bench->launch->plan;
    struct machine *machine = &bench->guest_of[cell]->machine;
    struct tally *tally = &bench->launch->tallies[cell];
    struct stamp stamps[BLOCK_EXITS];
    uint32_t samples[BLOCK_EXITS];
    uint64_t iterations = machine->mailbox->iterations, user_exits = machine->user_exits, runs;
    uint64_t kvm_exits = bench->counts_exits ? counted_exits(machine) : 0;
    TRY((bench->streaming && !plan->own_guest[cell] ? host_timed : guest_timed)(
        bench, cell, direct, stamps, &runs, error));
    child_alive();
    if (machine->event >= 0 && counted_events(machine) != BLOCK_EXITS)
        return FAIL(error, STATUS_FAILED,
                    "the counts disagree: the eventfd was not signalled once for each iteration");
    tally->planned += BLOCK_EXITS;
    tally->iterations += machine->mailbox->iterations - iterations;
    tally->user_exits += machine->user_exits - user_exits;
    tally->runs += runs;
    tally->kvm_exits += bench->counts_exits ? counted_exits(machine) - kvm_exits : 0;

    uint32_t count = block_samples(stamps, direct, samples);
    tally->dropped += BLOCK_EXITS - BLOCK_WARM_UP - count;
    if (keep && !direct)
        histogram_add(&tally->histogram, samples, count);
    *level = count >= BLOCK_EXITS / 2
                 ? (double)block_level(samples, count, plan->setting.host.tsc_step) / 100
                 : NAN;
    return STATUS_OK;
}

static int run_rounds(struct bench *bench, struct rounds *trips, struct rounds *directs,
                      struct error *error)
{
    for (uint64_t round = 0; round < LEAST_ROUNDS || seconds_now() < bench->launch->deadline;
         round++) {
        uint32_t order[ARENA_SLOTS];
        double levels[ARENA_SLOTS] = {0};
        bool direct = round % DIRECT_EVERY == 2;
        random_order(&bench->random, order, bench->cell_count);
        for (uint32_t i = 0; i < bench->cell_count; i++) {
            uint32_t cell = bench->cells[order[i]];
            TRY(run_block(bench, cell, direct, round > 0, &levels[cell], error));
        }
        if (round > 0)
            rounds_add(direct ? directs : trips, levels);
    }
    if (bench->streaming)
        TRY(stream_end(&bench->stream, error));
    for (size_t i = bench->streaming; i < bench->guest_count; i++)
        if (tsc_offset(&bench->guests[i].machine) != bench->guests[i].tsc_offset)
            return FAIL(error, STATUS_FAILED,
                        "KVM moved the guest's TSC during the run, as it does when the host's is "
                        "unstable; see the doctor command");
    return STATUS_OK;
}

static int launch_job(void *argument, struct error *error)
{
    struct launch *launch = argument;
    const struct plan *plan = launch->plan;
    struct bench bench = {.launch = launch, .random = launch->seed};
    struct rounds trips, directs;
    TRY(set_up(&bench, error));
    rounds_open(&trips, plan->cell_count);
    rounds_open(&directs, plan->cell_count);
    TRY(run_rounds(&bench, &trips, &directs, error));
    for (size_t i = 0; i < plan->count; i++) {
        const struct plan_entry *entry = &plan->entries[i];
        launch->figures[i].cycles = rounds_level(&trips, entry->cell, NO_CELL, 0, 1);
        launch->figures[i].cost = rounds_level(&trips, entry->cell, entry->control, 0, 1);
        launch->figures[i].direct = rounds_level(&directs, entry->cell, entry->control, 0, 1);
    }
    launch->finished = seconds_now();
    return STATUS_OK;
}

int launch_run(struct launch *launch, enum child_fate *fate, struct error *error)
{
    struct child child = {.what = "the guest",
                          .job = launch_job,
                          .argument = launch,
                          .patience = launch->plan->setting.host.patience};
    int status = child_run(&child, error);
    *fate = child.fate;
    return status;
}

int launch_probe(const struct plan *plan, const struct abi_exit *exit, struct error *error)
{
    struct launch *launch = shared_allocate(sizeof(*launch));
    enum child_fate fate;
    launch->plan = plan;
    launch->exit = exit;
    launch->baseline_only = true;
    int status = launch_run(launch, &fate, error);
    if (!status && exit_reaches_userspace(exit) && !launch->tallies[0].user_exits)
        status = FAIL(error, STATUS_UNAVAILABLE, "this KVM does not pass it to userspace");
    shared_free(launch, sizeof(*launch));
    if (status == STATUS_FAILED && fate == CHILD_RETURNED)
        return FAIL(error, STATUS_UNAVAILABLE, "in a trial, %s", error->text);
    return status;
}
