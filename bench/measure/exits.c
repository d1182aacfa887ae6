/* Runs the schedule on a testbed. */
#include "bench/measure/exits.h"

#include "bench/result/kernel.h"

/* A block that has run, and has not yet been looked at. */
struct raw_block {
    struct block block;
    struct counts counts;
    struct stamp stamps[BLOCK_EXITS];
};

struct driver {
    struct launch *launch;
    struct subject *subject; /* NULL in a trial */
    struct testbed testbed;
    struct perf_counters counters;
    enum core_state state; /* as last read */
    size_t waiting;
    struct raw_block blocks[2 * ROUNDS_A_PLACEMENT];
};

static void read_references(struct driver *driver, struct block *block)
{
    const struct host *host = &driver->testbed.env->host;
    enum core_state before = driver->state;
    driver->state = core_state_now(host->core_probe);
    block->state = core_state_between(before, driver->state);
    if (!host->emulated)
        block_set(block, CHANNEL_CLOCK, core_clock(block->block_plan.round));
    driver->launch->blocks++;
    if (block->state == STATE_SHARED)
        driver->launch->busy_blocks++;
}

/*
 * Our own work changes the next block's round trip by tens of cycles, and takes other branches for
 * a control than for a mitigation. So it waits for the end of the placement.
 */
static void file_blocks(struct driver *driver)
{
    uint32_t samples[BLOCK_EXITS];

    for (size_t i = 0; i < driver->waiting && driver->subject; i++) {
        struct raw_block *raw = &driver->blocks[i];

        block_add_stamps(&raw->block, raw->stamps, driver->testbed.env->host.tsc_step, samples);
        raw->counts.dropped = BLOCK_EXITS - BLOCK_WARM_UP - raw->block.samples;
        ledger_count(&driver->subject->launch_data->ledger, raw->block.block_plan.treatment,
                     raw->counts);
        subject_add(driver->subject, &raw->block, samples);
    }
    driver->waiting = 0;
}

static int run_planned_block(struct driver *driver, struct block_plan block_plan)
{
    if (block_plan.moves || driver->waiting == COUNT(driver->blocks))
        file_blocks(driver);
    if (block_plan.moves)
        TRY(testbed_move(&driver->testbed));
    struct raw_block *raw = &driver->blocks[driver->waiting++];

    raw->block = (struct block){.block_plan = block_plan};
    driver->launch->running = block_plan.treatment;
    perf_counters_start(&driver->counters);
    TRY(testbed_block(&driver->testbed, block_plan, raw->stamps, &raw->counts));
    perf_counters_stop(&driver->counters, &raw->block);
    read_references(driver, &raw->block);
    return STATUS_OK;
}

static int launch_exit(struct source *source, struct launch *launch)
{
    const struct plan *plan = &launch->session->plan;
    bool in_play[ARENA_SLOTS] = {false};
    struct driver driver = {.launch = launch,
                            .subject = source->subjects.count ? source->subjects.items[0] : NULL,
                            .testbed = {.env = &launch->session->env,
                                        .config = &plan->config,
                                        .exit = source->self,
                                        .treatments = plan->treatments,
                                        .in_play = in_play,
                                        .own_guest = plan->own_guest,
                                        .treatment_count = plan->treatment_count,
                                        .cpu = launch->cpu,
                                        .random = ~launch->seed}};
    struct block_plan block_plan;
    pairs_mark(launch->pairs, plan->count, in_play);
    TRY(testbed_open(&driver.testbed));
    TRY(perf_counters_open(&driver.counters, launch->session, &driver.testbed));
    struct schedule schedule =
        launch_begin(launch, launch->is_trial ? LEAST_ROUNDS : ROUNDS_A_PLACEMENT, true);
    do {
        block_plan = schedule_next(&schedule);
        if (block_plan.moves && driver.subject)
            TRY(look_after_barrier(&driver.testbed, driver.subject, block_plan.pair));
        TRY(run_planned_block(&driver, block_plan));
    } while (launch_goes_on(launch, block_plan));
    file_blocks(&driver);
    return testbed_close(&driver.testbed);
}

static struct source exit_source(const struct session *session, const struct exit_type *exit)
{
    return (struct source){.label = exit->name,
                           .launch = launch_exit,
                           .self = (void *)exit,
                           .what = "the launch",
                           .timeout = session->env.host.timeout,
                           .weight = 1};
}

int exit_try(const struct session *session, const struct exit_type *exit)
{
    struct source source = exit_source(session, exit);

    if (exit->backend->needs_kvm && session->env.no_kvm)
        return UNAVAILABLE(NEEDS_KVM);
    if (exit->backend->needs_kvm)
        source.what = "the guest";
    return launch_try(session, &source);
}

static double take_last(struct series *series)
{
    series->count--;
    return series->items[series->count];
}

/* KVM does the work of a guest configuration, so its direct rounds time its probe or nothing. */
static void derive(const struct subject *subject, size_t entry, struct series *launches)
{
    const struct mitigation *mitigation = &subject->session->plan.entries[entry].mitigation;

    if (mitigation->kind != MITIGATION_CONFIG)
        return;
    double direct = take_last(&launches[DIRECT]);
    if (mitigation->action.probe_code.size)
        PUSH(launches[VERW_SAVING], -direct);
}

/* Why the mitigation can never run on this exit, or NULL. */
static const char *why_not_applicable(const struct session *session, size_t entry,
                                      const struct exit_type *exit)
{
    if (entry == 0)
        return NULL;
    if (same_text(exit->name, KERNEL_PART))
        return "this exit takes no mitigation; use outl-to-kernel with --site=guest";
    if (session->plan.entries[entry].mitigation.kind != MITIGATION_CONFIG)
        return site_refuses(session->env.site, exit->needs);
    return exit->reach >= REACH_KERNEL_EXIT ? NULL
                                            : "the loop makes no exit, so KVM has nothing to do";
}

static int open_exit(struct session *session, struct source *source)
{
    const struct exit_type *exit = source->self;
    int status = exit_try(session, exit);
    if (status && status != STATUS_UNAVAILABLE && status != STATUS_FAILED)
        return FAIL(status, "on exit %s, %s", exit->name, error_text());
    struct subject_spec spec = {.exit = exit->name,
                                .reach = exit->reach,
                                .channels = CHANNEL_COUNTER + session->counter_count};
    struct subject *subject = subject_open(session, spec);
    PUSH(source->subjects, subject);
    subject->derive = derive;
    subject->expected = exit->expected;
    source->over = status != STATUS_OK;
    if (source->over) {
        /* The guest is known to boot, so a hang or a crash here says nothing of the other exits. */
        enum row_status fate = status == STATUS_FAILED ? ROW_FAILED : ROW_UNAVAILABLE;
        subject_set_status(subject, fate, error_text(), source->named);
        return STATUS_OK;
    }
    for (size_t i = 0; i < session->plan.count; i++)
        if (subject->rows[i]->status == ROW_OK && why_not_applicable(session, i, exit))
            row_set_status(subject->rows[i], ROW_NOT_APPLICABLE,
                           why_not_applicable(session, i, exit));
    bool is_timed_by_guest = exit->needs & (OFFERS_KERNEL_EXITS | OFFERS_NO_EXIT);
    if (is_timed_by_guest && same_text(session->env.host.backend, "pvm"))
        result_warn(session->result,
                    "Exits that stay in the kernel are timed by a loop that this KVM emulates, and "
                    "it is most of their round trip: see --exit=no-exit.");
    return STATUS_OK;
}

static void warn_of_trapped_sequences(struct session *session, const struct subject *subject)
{
    for (size_t i = 0; i < session->plan.count; i++) {
        const struct plan_entry *entry = &session->plan.entries[i];
        if (subject->rows[i]->status != ROW_OK)
            continue;
        const struct counts *own = &subject->counts[entry->pair.treatment];
        if (own->kvm_exits > subject->counts[entry->pair.control].kvm_exits + own->planned * 9 / 10)
            result_warn(session->result,
                        "%s itself exits to KVM here, so its cost includes a VM exit.",
                        entry->mitigation.name);
    }
}

static void note_each_row(const struct subject *subject, const char *note)
{
    for (size_t i = 0; i < subject->session->plan.count; i++)
        if (subject->rows[i]->status == ROW_OK)
            remark(&subject->rows[i]->note, "%s", note);
}

/* Where the loop may make no exit, a cost is not one per exit, so the row says what KVM counted. */
static void note_missing_exits(const struct exit_type *exit, const struct subject *subject)
{
    const struct counts *plain = &subject->counts[0];

    if (!exit->exitless || plain->kvm_exits >= plain->planned)
        return;
    const char *note =
        textf("it makes no exit %s, and this KVM does not count them", exit->exitless);
    if (plain->kvm_exits)
        note = textf("KVM counted fewer exits than iterations; it makes none %s", exit->exitless);
    note_each_row(subject, note);
}

int exits_measure(struct session *session, const struct chosen_exits *chosen)
{
    SCOPED_POINTER(struct source) sources = allocate(chosen->count, sizeof(*sources));
    size_t working = 0;
    bool has_vm = false;
    if (!(session->env.host.cpu.features & FEATURE_RDTSCP))
        return UNAVAILABLE("the CPU has no RDTSCP; in a VM, choose a CPU model that has it");
    TRY(counters_choose(session));
    EACH_AT(i, exit, *chosen) {
        sources[i] = exit_source(session, exit.type);
        sources[i].named = exit.named;
        TRY(open_exit(session, &sources[i]));
        if (sources[i].over)
            continue;
        working++;
        has_vm |= exit.type->backend->needs_kvm;
        if (exit.type->has_second_vcpu)
            session->result->method.second_cpu =
                cpu_for_peer(&session->env.host, session->env.host.number);
    }
    struct budget budget = divide_time(session, sources, chosen->count, MOST(working, 1));
    int idle_vcpu = has_vm ? idle_vcpu_open() : -1;
    int status = launches_run(session, sources, chosen->count, budget);
    close(idle_vcpu);
    EACH_AT(i, exit, *chosen) {
        const struct subject *subject = sources[i].subjects.items[0];
        note_missing_exits(exit.type, subject);
        if (exit.type->traits & EXIT_UNCHECKED)
            note_each_row(subject,
                          "the write's effect is not checked, and a hypervisor may ignore it");
        if (!status && session->env.site->offers & OFFERS_GUEST_CPU)
            warn_of_trapped_sequences(session, subject);
    }
    return status;
}

/* Adds an exit only once. */
static void exits_add(struct chosen_exits *chosen, const struct exit_type *exit, bool named)
{
    EACH_AT(other_at, other, *chosen) {
        if (other.type == exit) {
            chosen->items[other_at].named |= named;
            return;
        }
    }
    PUSH(*chosen, ((struct chosen_exit){exit, named}));
}

static int add_named(struct chosen_exits *chosen, const struct exit_types *exits, const char *name)
{
    const struct exit_type *exit;
    bool all = same_text(name, "all");

    if (!all)
        TRY(exit_find(exits, name, &exit));
    for (exit = exits->items; exit < exits->items + exits->count; exit++)
        if (all ? !(exit->traits & EXIT_ONLY_NAMED) : exit_is_named(exit, name))
            exits_add(chosen, exit, !all);
    return STATUS_OK;
}

static void exits_keep_without_vm(struct chosen_exits *chosen)
{
    size_t kept = 0;

    EACH(exit, *chosen) {
        if (!exit.type->backend->needs_kvm)
            chosen->items[kept++] = exit;
    }
    chosen->count = kept;
}

/* Without KVM, a run that names none of its exits goes on with those that need no VM. */
int exits_choose(struct chosen_exits *exits, const struct texts *names, struct session *session)
{
    struct environment *env = &session->env;
    bool wants_kvm = !names->count, needs_kvm = !(env->site->offers & OFFERS_NO_GUEST);

    EACH(name, *names) {
        TRY(add_named(exits, &session->exits, name));
    }
    EACH(exit, *exits) {
        wants_kvm |= exit.type->backend->needs_kvm;
        needs_kvm |= exit.type->backend->needs_kvm && exit.named;
    }
    if (needs_kvm)
        TRY(session_require_kvm(session));
    else if (wants_kvm)
        TRY(session_try_kvm(session));
    else
        env->uses_kvm = false;
    if (env->no_kvm)
        exits_keep_without_vm(exits);
    if (names->count)
        return STATUS_OK;
    return add_named(exits, &session->exits, env->no_kvm ? "syscall" : "outl");
}

void exits_choose_among(struct chosen_exits *chosen, const struct session *session,
                        const char *const *names)
{
    EACH_AT(i, exit, session->exits) {
        bool is_wanted = names ? is_one_of(exit.name, names) : !(exit.traits & EXIT_ONLY_NAMED);
        if (is_wanted && !(session->env.no_kvm && exit.backend->needs_kvm))
            exits_add(chosen, &session->exits.items[i], false);
    }
}

void exits_add_parts(struct chosen_exits *chosen, const struct session *session)
{
    enum barrier_reach reach = kernel_barrier_of(&session->result->host).reach;
    bool has_mitigation = false, has_real_exit = false, has_outl = false;

    for (size_t i = 1; i < session->plan.count; i++)
        has_mitigation |= !session->plan.entries[i].mitigation.reason;
    EACH(exit, *chosen) {
        has_real_exit |= exit.type->reach == REACH_USER_EXIT;
        has_outl |= same_text(exit.type->name, "outl");
    }
    bool runs_in_vmm = !site_refuses(session->env.site, OFFERS_NO_GUEST);
    bool runs_after_real_exit = has_mitigation && has_real_exit && runs_in_vmm;
    bool has_free_path = runs_after_real_exit && reach && reach < BARRIER_ON_ENTRY;
    bool can_rebuild = has_free_path && reach == BARRIER_TO_USERSPACE && has_outl;

    EACH_AT(i, exit, session->exits) {
        if ((has_free_path && exit.reach == REACH_KVM_RUN) ||
            (can_rebuild && same_text(exit.name, KERNEL_PART)))
            exits_add(chosen, &session->exits.items[i], false);
    }
}
