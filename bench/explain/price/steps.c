/* Prices each step that a kernel runs, on each event where it is paid. */
#include "bench/explain/price/price.h"

#define QUOTED_RATE 1e5

enum { CORE_TYPES = 2 };

/* The exit on which an event's cost is timed. An interrupt enters the kernel as a fault does. */
static const char *const timed_on[COUNTED_EVENTS] = {[EVENT_SYSCALL] = "syscall",
                                                     [EVENT_SWITCH] = "task-switch",
                                                     [EVENT_FAULT] = "page-fault",
                                                     [EVENT_INTERRUPT] = "page-fault"};

struct pricer {
    const struct result *watch;
    struct costs costs[COUNTED_EVENTS][CORE_TYPES]; /* the second only on a hybrid CPU */
    struct exit_rate exits;
    double rates[COUNTED_EVENTS]; /* a second; NAN where unknown */
    uint32_t partial;             /* the events whose rates are lower bounds */
    double busy;                  /* the program's CPU seconds a second; NAN for a whole host */
};

/* On a hybrid CPU it runs from the cheaper core type's cost to the dearer one's. */
static bool find_cost(const struct pricer *pricer, enum kernel_action action,
                      enum counted_event event, struct cost *found, struct texts *core_types)
{
    const struct cost *cheapest = NULL;
    double highest = 0;

    for (size_t type = 0; type < CORE_TYPES; type++) {
        const struct cost *cost = cost_for_action(&pricer->costs[event][type], action);
        if (!cost)
            continue;
        highest = fmax(highest, cost->seconds.high);
        if (!cheapest || cost->seconds.value < cheapest->seconds.value)
            cheapest = cost;
        if (cost->origin->key.core_type)
            texts_add_once(core_types, cost->origin->key.core_type);
    }
    if (!cheapest)
        return false;
    *found = *cheapest;
    /* A sequence can happen to speed our own loop up, which no other program should count on. */
    found->seconds =
        (struct interval){fmax(found->seconds.value, 0), fmax(found->seconds.low, 0), highest, NAN};
    return true;
}

/* A program pays nothing on an event that it never had. A host may have it later. */
static bool never_happens(const struct pricer *pricer, enum counted_event event)
{
    return pricer->rates[event] == 0 && isfinite(pricer->busy);
}

static void price_on(const struct pricer *pricer, struct priced_step *row, enum counted_event event)
{
    bool is_exit = event <= EVENT_VM_EXIT;
    struct exit_rate rate =
        is_exit ? pricer->exits : (struct exit_rate){.mean = lone_value(pricer->rates[event])};
    struct cost cost;

    if (never_happens(pricer, event))
        return;
    if (!find_cost(pricer, row->action, event, &cost, &row->core_types)) {
        row->usage.lower_bound = true;
        return;
    }
    struct usage usage =
        usage_of(&cost, &rate, is_exit ? row->events & (ON_AN_EXIT | ON_SOME_EXIT) : 0);
    usage.rough &= is_exit;
    if (!is_exit)
        usage.user_exits_per_second = NO_FIGURE;
    usage.lower_bound |= pricer->partial & BIT(event) || isnan(pricer->rates[event]);
    if (row->status != ROW_OK) {
        row->status = ROW_OK;
        row->cost = interval_scaled(cost.seconds, cost.origin->tsc_hz);
        row->cost_ns = interval_scaled(cost.seconds, 1e9);
    }
    if (isnan(pricer->rates[event]) || row->action == RUNS_SPEC_CTRL_SWAP)
        usage.cores = NO_FIGURE;
    if (!row->same_as)
        usage_add(&row->usage, usage);
}

/* These events have no rate, but what one costs is known from an event of the same kind. */
static uint32_t stand_ins(uint32_t events)
{
    uint32_t others = events & ON_SOME_SWITCH ? ON_SWITCH : 0;

    others |= events & ON_DEVICE_VM ? ON_VM_EXIT : 0;
    others |= events & ON_FILTER ? ON_SYSCALL : 0;
    return others & ~events;
}

static void price(const struct pricer *pricer, struct priced_step *row, const char *clause)
{
    struct pricer without_rates = *pricer;

    row->status = ROW_UNAVAILABLE;
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++) {
        without_rates.rates[event] = NAN;
        if (row->events & BIT(event))
            price_on(pricer, row, event);
        else if (stand_ins(row->events) & BIT(event))
            price_on(&without_rates, row, event);
    }
    if (row->action == RUNS_UNKNOWN)
        row->reason = textf("'%s' is unknown to this release of exitbench", clause);
    else if (row->status != ROW_OK)
        row->reason = row->mitigation ? "it was not timed on that event, with its effect shown"
                                      : "it cannot be timed apart from the work around it";
    if (row->status == ROW_OK && isnan(row->usage.cores.value) && !row->same_as)
        row->cores_per_100k = interval_scaled(row->cost_ns, QUOTED_RATE / 1e9);
    row->usage.lower_bound &= row->status == ROW_OK;
    row->basis = isfinite(row->usage.cores.value) ? SHARE_COUNTED : SHARE_UNPRICED;
    row->share = interval_scaled(row->usage.cores, 100 / pricer->busy);
}

static struct priced_step *describe(const struct kernel_step *step)
{
    struct priced_step *row = schema_new(&priced_step_schema);
    struct flaw flaw = flaw_of(step->file);

    row->vulnerability = step->file;
    row->flaw = step->action == RUNS_BHB_SHORT ? "Spectre BHI" : flaw.name;
    row->prevents = flaw.prevents;
    row->step = step->name;
    row->boot_option = step->boot_option;
    row->action = step->action;
    row->mitigation = mitigation_of_action(step->action);
    return row;
}

static void name_events(struct priced_step *row)
{
    static const enum counted_event order[] = {EVENT_SYSCALL, EVENT_FAULT,   EVENT_INTERRUPT,
                                               EVENT_SWITCH,  EVENT_VM_EXIT, EVENT_USER_EXIT};
    bool is_before_entry = row->action == RUNS_VERW || row->action == RUNS_L1D_FLUSH;
    uint32_t events = row->events | (stand_ins(row->events) & ~(uint32_t)ON_SYSCALL);

    for (size_t i = 0; i < COUNT(order); i++) {
        if (!(events & BIT(order[i])))
            continue;
        if (order[i] == EVENT_VM_EXIT && (is_before_entry || row->action == RUNS_SPEC_CTRL_SWAP))
            PUSH(row->paid_on, "vm-entry");
        if (order[i] != EVENT_VM_EXIT || !is_before_entry)
            PUSH(row->paid_on, event_names[order[i]]);
    }
}

/* One row for each file and fix. The first file that names a fix pays for all its events. */
static void add_row(struct explanation *explanation, const struct pricer *pricer,
                    const struct kernel_steps *steps, size_t index)
{
    const struct kernel_step *own = &steps->items[index];
    const char *payer = NULL;
    uint32_t own_events = 0, all_events = 0;

    EACH_AT(other_at, other, *steps) {
        bool is_same_file = same_text(other.file, own->file);
        if (!same_text(other.name, own->name))
            continue;
        if (other_at < index && is_same_file)
            return;
        if (other_at < index && !payer)
            payer = other.file;
        own_events |= is_same_file ? other.events : 0;
        all_events |= other.events;
    }
    if (all_events & ON_VM_EXIT)
        all_events &= ~(uint32_t)(ON_USER_EXIT | ON_DEVICE_VM);
    /* A program that runs no VM pays nothing for a fix that only VMs have. */
    bool is_only_for_vms = all_events && !(all_events & ~(uint32_t)ON_ONLY_VMS);
    uint32_t shown = never_happens(pricer, EVENT_VM_EXIT) ? ~(uint32_t)ON_ONLY_VMS : UINT32_MAX;
    if (all_events && !(all_events & shown))
        return;

    struct priced_step *row = describe(own);
    PUSH(explanation->rows, row);
    row->host = pricer->watch->file;
    row->same_as = payer;
    row->events = own_events;
    name_events(row);
    row->events = payer ? own_events : all_events;
    row->when = events_in_words(row->events & shown);
    if (is_only_for_vms && !same_text(own->file, "itlb_multihit"))
        row->prevents = "a guest reading the host's or its VMM's memory";
    price(pricer, row, own->clause);
    if (row->events & ON_SOME_SWITCH && !row->same_as)
        row->share_at_most = 100 * fmax(row->cost_ns.high, row->cost_ns.value) / 1e9 *
                             pricer->rates[EVENT_SWITCH] / pricer->busy;
}

static void take_rates(struct pricer *pricer, const struct program_counts *program)
{
    const struct watch_body *watch = watch_of(pricer->watch);
    bool has_exits = rate_of_watch(pricer->watch, &pricer->exits);

    if (!program) {
        pricer->rates[EVENT_USER_EXIT] = has_exits ? pricer->exits.mean.value : NAN;
        pricer->rates[EVENT_VM_EXIT] = pricer->rates[EVENT_USER_EXIT];
        pricer->rates[EVENT_SYSCALL] = watch->system_calls_per_second;
        pricer->rates[EVENT_SWITCH] = watch->switches_per_second;
        pricer->rates[EVENT_FAULT] = watch->faults_per_second;
        pricer->rates[EVENT_INTERRUPT] = NAN;
        return;
    }
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++) {
        bool is_approximate = texts_have(&program->approximate, event_names[event]);
        pricer->rates[event] = is_approximate ? NAN : program->events[event] / program->seconds;
        if (texts_have(&program->at_least, event_names[event]))
            pricer->partial |= (uint32_t)BIT(event);
    }
    pricer->busy = program->cpu_seconds / program->seconds;
    pricer->exits.mean = lone_value(pricer->rates[EVENT_USER_EXIT]);
    pricer->exits.all_exits = or_zero(pricer->rates[EVENT_VM_EXIT]);
}

static void price_host(struct explanation *explanation, const struct price_table *table,
                       const struct result *watch, const struct program_counts *program)
{
    static const char *const core_types[CORE_TYPES] = {"P-core", "E-core"};
    struct pricer pricer = {.watch = watch, .busy = NAN};
    SCOPED(kernel_steps) steps = kernel_steps_of(&watch->host);
    bool is_hybrid = watch->host.hybrid == FLAG_YES;

    take_rates(&pricer, program);
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++)
        for (size_t type = 0; type < (is_hybrid ? CORE_TYPES : 1); type++)
            pricer.costs[event][type] = costs_choose(
                table, (struct wanted_costs){&pricer.exits, timed_on[event],
                                             is_hybrid ? core_types[type] : NULL, false});
    for (size_t i = 0; i < steps.count; i++)
        add_row(explanation, &pricer, &steps, i);
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++)
        for (size_t type = 0; type < CORE_TYPES; type++)
            release(pricer.costs[event][type].items);
    if (isfinite(pricer.rates[EVENT_VM_EXIT]))
        explanation->has_vms =
            flag_of(program ? pricer.rates[EVENT_VM_EXIT] > 0 : watch_of(watch)->rows.count > 0);
    explanation->counts_calls = isfinite(pricer.rates[EVENT_SYSCALL]);
}

static void attribute_system_call(struct explanation *explanation, const struct result *fleet)
{
    double attributed = 0;

    EACH(row, fleet->rows) {
        if (!same_text(row->key.exit, "syscall") || row->status != ROW_OK ||
            row->spread.group != fleet->rows.items[0]->spread.group)
            continue;
        if (row_is_baseline(row))
            explanation->system_call_ns = row->figures[QUOTED_NS].value;
        EACH(step, explanation->rows) {
            if (!step->same_as && step->events & ON_SYSCALL &&
                same_text(step->mitigation, row->key.mitigation))
                attributed += row->figures[QUOTED_NS].value;
        }
    }
    if (explanation->system_call_ns > attributed)
        explanation->unattributed_ns = explanation->system_call_ns - attributed;
}

struct result *explain(const struct inputs *inputs, const struct program_counts *program)
{
    struct result *result = result_new(&explain_kind);
    struct explanation *explanation = explanation_of(result);
    const struct results *watches = &inputs->watches;

    EACH(watch, *watches) {
        const char *doubt;
        price_host(explanation, &inputs->table, watch, program);
        EACH(file, watch->host.vulnerabilities) {
            if (says_vulnerable(file.value))
                texts_add_once(&explanation->vulnerable, file.name);
        }
        if (protection_of(watch, &doubt) == NO_EFFECT)
            texts_add_once(&explanation->vulnerable, "vmscape");
    }
    if (program)
        explanation->workload = *program;
    if (watches->count > 1) {
        result->host.backend = inputs->pooled->host.backend;
        summarise_hosts(&explanation->summary, inputs);
    } else {
        result->host = watches->items[0]->host;
        result->kernel_barrier = watches->items[0]->kernel_barrier;
        const char *doubt;
        if (!program && protection_of(watches->items[0], &doubt) == PROTECTION_UNKNOWN)
            PUSH(explanation->remarks,
                 textf("Whether this host is protected against VMSCAPE is unknown: %s.", doubt));
        attribute_system_call(explanation, inputs->pooled);
    }
    return result;
}

void explain_control(struct result *result, enum control control, struct interval share,
                     const char *reason)
{
    static const struct kernel_step controls[CONTROLS] = {
        [CONTROL_STORE_BYPASS] = {"spec_store_bypass", "", RUNS_SSBD, ON_ALL_WORK,
                                  "store bypass control", "spec_store_bypass_disable=off"},
        [CONTROL_INDIRECT_BRANCH] = {"spectre_v2", "", RUNS_OTHER, ON_ALL_WORK, "branch control",
                                     "spectre_v2_user=off"}};
    struct priced_step *row = describe(&controls[control]);

    PUSH(explanation_of(result)->rows, row);
    row->when = events_in_words(ON_ALL_WORK);
    row->in_use = explanation_of(result)->workload.uses[control];
    row->share = share;
    row->basis = isfinite(share.value) ? SHARE_MEASURED : SHARE_UNPRICED;
    row->status = isfinite(share.value) ? ROW_OK : ROW_UNAVAILABLE;
    row->reason = reason;
}
