/* Names each step that a kernel runs, and prices it at the rates of its events. */
#include <math.h>

#include "bench/price/explain.h"
#include "bench/result/watch.h"

#define QUOTED_RATE 1e5

struct pricer {
    const struct result *watch;
    struct costs on_exits, on_calls; /* the costs that fit the host best */
    struct exit_rate exits;
    bool has_exits;
};

static const char *flaw_of(const struct kernel_step *step)
{
    static struct property names[] = {{"vmscape", "VMSCAPE"},
                                      {"spectre_v1", "Spectre v1"},
                                      {"spectre_v2", "Spectre v2"},
                                      {"spec_store_bypass", "Spectre v4"},
                                      {"spec_rstack_overflow", "Inception"},
                                      {"retbleed", "Retbleed"},
                                      {"indirect_target_selection", "ITS"},
                                      {"mds", "MDS"},
                                      {"tsx_async_abort", "TAA"},
                                      {"mmio_stale_data", "MMIO Stale Data"},
                                      {"reg_file_data_sampling", "RFDS"},
                                      {"gather_data_sampling", "Downfall"},
                                      {"srbds", "CrossTalk"},
                                      {"tsa", "TSA"},
                                      {"l1tf", "Foreshadow"},
                                      {"meltdown", "Meltdown"}};

    if (step->action == RUNS_BHB_SHORT)
        return "Spectre BHI";
    return or_else(property_find(&(struct properties){names, COUNT(names)}, step->file),
                   step->file);
}

static void describe(struct priced_step *row, const struct kernel_step *step)
{
    static const char *const steps[KERNEL_ACTIONS] = {[RUNS_IBPB] = "predictor barrier",
                                                      [RUNS_BHB_LONG] = "history clear",
                                                      [RUNS_BHB_SHORT] = "history clear",
                                                      [RUNS_VERW] = "buffer clear",
                                                      [RUNS_L1D_FLUSH] = "cache flush",
                                                      [RUNS_RSB_FILL] = "return stack fill",
                                                      [RUNS_RSB_ONE] = "return stack entry",
                                                      [RUNS_SPEC_CTRL] = "mode switch",
                                                      [RUNS_THUNKS] = "slower branches",
                                                      [RUNS_CR3] = "page table switch",
                                                      [RUNS_SPEC_CTRL_SWAP] = "CPU mode",
                                                      [RUNS_OTHER] = "CPU mode or fences",
                                                      [RUNS_UNKNOWN] = "unknown"};
    bool is_before_entry = step->action == RUNS_VERW || step->action == RUNS_L1D_FLUSH;
    bool is_exit = step->events & (ON_VM_EXIT | ON_DEVICE_VM);

    row->vulnerability = step->file;
    row->flaw = flaw_of(step);
    row->step = steps[step->action];
    row->mitigation = mitigation_of_action(step->action);
    if (step->events & ON_SYSCALL)
        PUSH(row->paid_on, "syscall");
    if (step->events & (ON_SWITCH | ON_SOME_SWITCH))
        PUSH(row->paid_on, "context-switch");
    if (is_exit && (is_before_entry || step->action == RUNS_SPEC_CTRL_SWAP))
        PUSH(row->paid_on, "vm-entry");
    if (is_exit && !is_before_entry)
        PUSH(row->paid_on, "vm-exit");
    if (step->events & ON_USER_EXIT)
        PUSH(row->paid_on, "userspace-exit");
}

static void add_usage(struct usage *sum, const struct cost *cost, double rate, bool *lacks_rate)
{
    struct usage usage = usage_of(cost, &(struct exit_rate){.mean = lone_value(rate)}, 0);

    *lacks_rate |= isnan(rate);
    usage.rough = false; /* a system call is what it was timed on */
    usage.user_exits_per_second = (struct interval){0, 0, 0, NAN};
    if (isfinite(rate))
        usage_add(sum, usage);
}

/* A sequence can happen to speed our own loop up. Its own time then says more of another's. */
static void replace_gains(struct costs *costs)
{
    for (struct cost *cost = costs->items; cost < costs->items + costs->count; cost++)
        if (cost->cycles.low <= 0 && cost->row->figures[DIRECT].value > cost->cycles.value)
            cost->cycles = cost->row->figures[DIRECT];
}

static void price(const struct pricer *pricer, struct priced_step *row,
                  const struct kernel_step *step)
{
    const struct cost *on_exit = cost_for_action(&pricer->on_exits, step->action),
                      *on_call = cost_for_action(&pricer->on_calls, step->action);
    const struct watch_body *rates = pricer->watch->watch;
    uint32_t exits = step->events & ON_AN_EXIT;
    bool lacks_rate =
        step->events & (ON_SOME_SWITCH | ON_DEVICE_VM) || (exits && !pricer->has_exits);

    on_call = on_call ? on_call : on_exit;
    on_exit = on_exit ? on_exit : on_call;
    row->status = on_exit ? ROW_OK : ROW_UNAVAILABLE;
    if (step->action == RUNS_UNKNOWN)
        row->reason = intern("'%s' is unknown to this release of exitbench", step->clause);
    else if (!on_exit)
        row->reason = row->mitigation ? "it could not be timed here"
                                      : "it cannot be timed apart from the work around it";
    if (!on_exit)
        return;
    const struct cost *quoted = exits ? on_exit : on_call;
    row->cost = quoted->cycles;
    row->cost_ns = interval_scaled(quoted->cycles, 1e9 / quoted->origin->tsc_hz);
    if (row->same_as)
        return;
    if (exits && pricer->has_exits)
        row->usage = usage_of(on_exit, &pricer->exits, exits);
    if (step->events & ON_SYSCALL)
        add_usage(&row->usage, on_call, rates->system_calls_per_second, &lacks_rate);
    if (step->events & ON_SWITCH)
        add_usage(&row->usage, on_call, rates->switches_per_second, &lacks_rate);
    row->usage.rough = exits && key_is_without_vm(&on_exit->row->key);
    row->usage.lower_bound |= lacks_rate && isfinite(row->usage.cores.value);
    if (lacks_rate)
        row->cores_per_100k = interval_scaled(row->cost_ns, QUOTED_RATE / 1e9);
}

/* The barriers on switches and on exits are separate ones, though they are the same instruction. */
static bool is_same_step(const struct kernel_step *a, const struct kernel_step *b)
{
    return a->action == b->action && a->action != RUNS_UNKNOWN &&
           (a->action != RUNS_IBPB ||
            (a->events == ON_SOME_SWITCH) == (b->events == ON_SOME_SWITCH));
}

/* One step for each file and action, on all the events that its clauses name. */
static struct kernel_steps merged_steps(const struct properties *vulnerabilities)
{
    SCOPED struct kernel_steps steps = kernel_steps_of(vulnerabilities);
    struct kernel_steps merged = {0};

    EACH(step, steps) {
        size_t i = 0;
        while (i < merged.count && !(same_text(merged.items[i].file, step.file) &&
                                     is_same_step(&merged.items[i], &step)))
            i++;
        if (i == merged.count)
            PUSH(merged, step);
        merged.items[i].events |= step.events;
    }
    return merged;
}

/* Several files can name one step. The first of them pays for it, on the events of them all. */
static const char *share_step(const struct kernel_steps *steps, size_t index, uint32_t *events)
{
    const struct kernel_step *own = &steps->items[index];

    EACH(other, *steps) {
        if (!is_same_step(own, &other) || !mitigation_of_action(own->action))
            continue;
        if (other_at < index)
            return other.file;
        *events |= other.events;
    }
    if (*events & ON_VM_EXIT)
        *events &= ~(uint32_t)(ON_USER_EXIT | ON_DEVICE_VM);
    return NULL;
}

void price_steps(struct explanation *explanation, const struct costs *costs,
                 const struct result *watch)
{
    struct pricer pricer = {.watch = watch, .exits = {.mean = {0, 0, 0, NAN}, .origin = watch}};
    SCOPED struct kernel_steps steps = merged_steps(&watch->host.vulnerabilities);
    SCOPED struct exit_rates rates = {0};
    SCOPED struct costs of_calls = {0};

    rates_add(&rates, watch);
    if (rates.count)
        rates_of_host(&rates, 0, &pricer.exits);
    pricer.has_exits = rates.count || (watch->watch->sources.count && !watch->watch->rows.count);
    EACH(cost, *costs) {
        if (cost.source == SOURCE_SYSCALL)
            PUSH(of_calls, cost);
    }
    pricer.on_exits = costs_choose(costs, &pricer.exits, false, false);
    pricer.on_calls = costs_choose(&of_calls, &pricer.exits, false, false);
    replace_gains(&pricer.on_exits);
    replace_gains(&pricer.on_calls);
    EACH(step, steps) {
        struct priced_step *row = schema_new(&priced_step_schema);
        PUSH(explanation->rows, row);
        row->host = watch->file;
        describe(row, &step);
        row->same_as = share_step(&steps, step_at, &step.events);
        row->when = events_in_words(step.events);
        price(&pricer, row, &step);
    }
    list_free(&pricer.on_exits);
    list_free(&pricer.on_calls);
}
