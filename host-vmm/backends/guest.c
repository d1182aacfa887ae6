/*
 * The back end that is our own guest, making one kind of exit. The host holds the clock if the
 * mitigation runs in the VMM, and the guest then exits without pause. Otherwise the guest holds it.
 */
#include "host-vmm/sites/testbed.h"
#include "lib/method/random.h"

enum { MAX_GUESTS = 8 };

struct guest {
    struct machine machine;
    uint32_t entries[ARENA_SLOTS];
    uint64_t tsc_offset;
};

/* The first is shared by all sequences, and each guest configuration has one of its own. */
struct guests {
    const struct abi_exit *exit;
    struct guest all[MAX_GUESTS], *of_treatment[ARENA_SLOTS];
    size_t count;
    bool counts_exits;
};

static void list(const struct image *image, struct exit_types *exits)
{
    for (size_t i = 0; i < image->exit_count; i++) {
        const struct abi_exit *own = &image->exits[i];
        struct exit_type exit = {.name = textf("%s", own->name),
                                 .summary = textf("%s", own->summary),
                                 .aliases = textf("%s", own->aliases),
                                 .exitless = or_else(textf("%s", own->exitless), NULL),
                                 .reach = REACH_USER_EXIT,
                                 .traits = own->traits,
                                 .has_second_vcpu = own->peer != 0,
                                 .index = i};

        if (own->kind == EXIT_KIND_NONE) {
            exit.reach = REACH_NONE;
            exit.needs = OFFERS_NO_EXIT;
        } else if (!exit_reaches_userspace(own)) {
            exit.reach = REACH_KERNEL_EXIT;
            exit.needs = OFFERS_KERNEL_EXITS;
        }
        exit.expected =
            (struct expectation){.planned = true,
                                 .user_exits = exit.reach == REACH_USER_EXIT,
                                 .kvm_exits = exit.reach != REACH_NONE && !exit.exitless};
        PUSH(*exits, exit);
    }
}

static int add_peer(const struct testbed *testbed, struct machine *machine)
{
    const struct guests *guests = testbed->state;
    int cpu = cpu_for_peer(&testbed->env->host, testbed->cpu);

    if (cpu < 0)
        return UNAVAILABLE("its second vCPU needs a second CPU");
    /* Each further VM would bring one more thread that spins on that CPU. */
    if (guests->count > 1 && testbed->exit->traits & EXIT_PEER_TURNS)
        return UNAVAILABLE("it cannot share a run with a guest configuration; leave those out");
    return machine_add_peer(machine, cpu);
}

static int add_guest(struct testbed *testbed, const struct guest_config *config)
{
    struct guests *guests = testbed->state;

    if (guests->count == MAX_GUESTS)
        return FAILED("more than %d guest configurations in one run; measure fewer at once",
                      MAX_GUESTS);
    struct guest *guest = &guests->all[guests->count++];
    TRY(machine_open(&guest->machine, &testbed->env->image, guests->exit->facilities, config));
    if (guests->exit->peer)
        TRY(add_peer(testbed, &guest->machine));
    TRY(machine_prepare(&guest->machine, guests->exit));
    guest->tsc_offset = tsc_offset(&guest->machine);
    child_alive();
    return STATUS_OK;
}

/* Treatments that need the same guest share it, so that KVM does not switch between them. */
static struct guest *guest_with(const struct testbed *testbed, uint32_t treatment)
{
    const struct guests *guests = testbed->state;
    const struct guest_config *own = &testbed->treatments[treatment].config;

    for (uint32_t earlier = 0; earlier < treatment; earlier++) {
        const struct guest_config *other = &testbed->treatments[earlier].config;
        if (guests->of_treatment[earlier] != guests->all &&
            own->writes_spec_ctrl == other->writes_spec_ctrl &&
            own->spec_ctrl == other->spec_ctrl && !own->has_capabilities &&
            !other->has_capabilities)
            return guests->of_treatment[earlier];
    }
    return NULL;
}

static int open_guests(struct testbed *testbed)
{
    struct guests *guests = allocate(1, sizeof(*guests));
    struct machine *shared = &guests->all[0].machine;

    testbed->state = guests;
    guests->exit = &testbed->env->image.exits[testbed->exit->index];
    guests->counts_exits = host_counts_exits(&testbed->env->host);
    TRY(add_guest(testbed, testbed->config));
    for (uint32_t treatment = 0; treatment < testbed->treatment_count; treatment++) {
        guests->of_treatment[treatment] = &guests->all[0];
        if (!testbed->in_play[treatment] || !testbed->own_guest[treatment])
            continue;
        guests->of_treatment[treatment] = guest_with(testbed, treatment);
        if (!guests->of_treatment[treatment]) {
            guests->of_treatment[treatment] = &guests->all[guests->count];
            TRY(add_guest(testbed, &testbed->treatments[treatment].config));
        }
    }
    if (testbed->exit->reach != REACH_USER_EXIT || testbed->env->site->offers & OFFERS_GUEST_CPU)
        return STATUS_OK;
    machine_post(shared, COMMAND_STREAM, guests->exit);
    return testbed_open_loop(testbed,
                             hot_loop_on(shared, exit_shape(shared->vcpu.run, guests->exit)));
}

static int move(struct testbed *testbed)
{
    struct guests *guests = testbed->state;
    uint64_t seed = random_next(&testbed->random);

    for (struct guest *guest = guests->all; guest < guests->all + guests->count; guest++) {
        /* Every guest gets the same placement, so that it cancels between two of them. */
        uint64_t placement = seed;
        TRY(code_area_fill(guest->machine.ram + testbed->env->image.note.arena, testbed->treatments,
                           testbed->treatment_count, &placement, guest->entries));
    }
    return STATUS_OK;
}

static int idle(struct testbed *testbed)
{
    struct guests *guests = testbed->state;

    if (testbed->loop.code)
        return STATUS_OK;
    return machine_command(&guests->all[0].machine, COMMAND_NOTHING, NULL);
}

static int time_in_guest(struct testbed *testbed, struct block_plan block_plan,
                         struct stamp *stamps, uint64_t *runs)
{
    struct guests *guests = testbed->state;
    struct guest *guest = guests->of_treatment[block_plan.treatment];
    struct machine *machine = &guest->machine;
    bool times_probe =
        block_plan.direct && testbed->treatments[block_plan.treatment].probe_code.size;
    size_t slot = times_probe ? testbed->treatment_count : block_plan.treatment;
    uint64_t interruptions = machine->interruptions;

    machine->mailbox->entry = guest->entries[slot];
    machine->mailbox->runs[slot] = 0;
    TRY(machine_command(machine, block_plan.direct ? COMMAND_DIRECT : COMMAND_BLOCK, guests->exit));
    *runs = machine->mailbox->runs[slot];
    memcpy(stamps, machine->mailbox->stamps, sizeof(machine->mailbox->stamps));
    /* The guest cannot tell which sample was hit, so the whole block goes. */
    if (machine->interruptions != interruptions || sched_getcpu() != testbed->cpu)
        for (size_t i = 0; i < BLOCK_EXITS; i++)
            stamps[i].interrupted = 1;
    return STATUS_OK;
}

static struct counts read_counters(const struct guests *guests, const struct machine *machine)
{
    return (struct counts){.iterations = machine->mailbox->iterations,
                           .user_exits = machine->user_exits,
                           .interrupts = machine->mailbox->interrupts,
                           .peer_turns = machine->mailbox->peer_turns,
                           .kvm_exits =
                               guests->counts_exits ? counted(&machine->vcpu, STAT_EXITS) : 0};
}

/* Here and not only after the launch, so that a trial finds a KVM that loses them. */
static int check_answers(const struct abi_exit *exit, const struct counts *counts)
{
    if (counts->interrupts != (exit->traits & EXIT_INTERRUPTS ? BLOCK_EXITS : 0))
        return FAILED("the counts disagree: %d iterations took %lu interrupts", BLOCK_EXITS,
                      counts->interrupts);
    if (counts->peer_turns != (exit->traits & EXIT_PEER_TURNS ? BLOCK_EXITS : 0))
        return FAILED("the counts disagree: in %d iterations the second vCPU took %lu turns",
                      BLOCK_EXITS, counts->peer_turns);
    return STATUS_OK;
}

static int block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                 struct counts *counts)
{
    struct guests *guests = testbed->state;
    struct machine *machine = &guests->of_treatment[block_plan.treatment]->machine;
    struct counts before = read_counters(guests, machine);

    if (testbed->loop.code && !testbed->own_guest[block_plan.treatment]) {
        uint32_t exits = testbed_run_loop(testbed, block_plan, stamps, &counts->runs);
        machine->user_exits += exits;
        TRY(hot_loop_check(&testbed->loop, machine, exits));
    } else {
        TRY(time_in_guest(testbed, block_plan, stamps, &counts->runs));
    }
    if (machine->event >= 0 && counted_events(machine) != BLOCK_EXITS)
        return FAILED("the counts disagree: the eventfd was not signalled once for each iteration");
    struct counts after = read_counters(guests, machine);
    counts->iterations = after.iterations - before.iterations;
    counts->user_exits = after.user_exits - before.user_exits;
    counts->kvm_exits = after.kvm_exits - before.kvm_exits;
    counts->interrupts = after.interrupts - before.interrupts;
    counts->peer_turns = after.peer_turns - before.peer_turns;
    if (testbed->exit->reach == REACH_USER_EXIT && !counts->user_exits)
        return UNAVAILABLE("this KVM does not pass it to userspace");
    return check_answers(guests->exit, counts);
}

/* Fails unless the guest stands at the end of a block, as the host's count says. */
static int stop_exiting(struct machine *machine, const struct abi_exit *exit)
{
    uint64_t seen = machine->user_exits;

    machine->mailbox->stop = 1;
    TRY(machine_resume(machine, exit));
    if (machine->user_exits != seen)
        return FAILED(
            "the counts disagree: the guest had %lu exits left when the host had seen them all",
            machine->user_exits - seen);
    return STATUS_OK;
}

static int close_guests(struct testbed *testbed)
{
    struct guests *guests = testbed->state;
    size_t first_with_clock = 0;

    if (testbed->loop.code) {
        TRY(stop_exiting(&guests->all[0].machine, guests->exit));
        first_with_clock = 1;
    }
    for (size_t i = first_with_clock; i < guests->count; i++)
        if (tsc_offset(&guests->all[i].machine) != guests->all[i].tsc_offset)
            return FAILED("KVM moved the guest's TSC during the run, as it does when the host's is "
                          "unstable; see the doctor command");
    return STATUS_OK;
}

BACKEND(.needs_kvm = true, .list = list, .open = open_guests, .block = block, .move = move,
        .idle = idle, .close = close_guests);
