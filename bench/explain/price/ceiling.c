/* The most time that a program can have spent in the kernel, and so in the kernel's fixes. */
#include "bench/explain/price/price.h"

#define SPREAD 2.326 /* standard deviations that chance exceeds one time in a hundred */

enum { TICKS_OF_A_USEFUL_RUN = 50 };

/* Wilson's bound on the time in a mode, given that part of the whole by ticks. z has a sign. */
static double bound_by_ticks(double part, double whole, double tick, double z)
{
    double ticks = whole / tick, share = fmin(fmax(part / whole, 0), 1);
    double centre = share + z * z / (2 * ticks);
    double reach = z * sqrt(share * (1 - share) / ticks + z * z / (4 * ticks * ticks));

    return whole * (centre + reach) / (1 + z * z / ticks);
}

void take_out_counting(struct program_counts *program, const struct accounting *accounting)
{
    double calls = program->traced_calls, whole = program->cpu_seconds;
    double most = fmax(whole - calls * accounting->calls.each, 0);
    double counting = fmin(calls * accounting->tracing, most);

    if (!(counting > 0))
        return;
    program->counting_seconds = counting;
    program->seconds -= counting * fmin(program->seconds / whole, 1);
    program->cpu_seconds -= counting;
    program->system_seconds -= counting;
}

static bool is_exact(const struct program_counts *program, enum counted_event event)
{
    return isfinite(program->events[event]) && !texts_have(&program->at_least, event_names[event]);
}

/*
 * No tick can arrive while the CPU enters or leaves the kernel, so that time passes for user time.
 * With a count of the entries we add their time. Otherwise we scale the system time by what an
 * empty call loses, which is the most that any call does.
 */
static double kernel_seconds(const struct program_counts *program,
                             const struct accounting *accounting)
{
    const struct event_loop *loop = &accounting->calls;
    double tick = accounting->tick, counting = or_zero(program->counting_seconds);
    double as_counted = bound_by_ticks(program->system_seconds + counting,
                                       program->cpu_seconds + counting, tick, SPREAD);
    /* A process that met no tick has only user time. On average, that hides a quarter tick. */
    double unticked = program->new_processes * tick / 4;
    double system = fmax(program->system_seconds, 0) + unticked;
    double by_chance = fmax(as_counted - counting + unticked - system, 0);

    if (is_exact(program, EVENT_SYSCALL))
        return system + by_chance + program->events[EVENT_SYSCALL] * loop->each +
               program->events[EVENT_FAULT] * accounting->fault;
    double factor = loop->whole / loop->system;
    double most = loop->whole / bound_by_ticks(loop->system, loop->whole, tick, -SPREAD);
    return system * factor + hypot(by_chance * factor, system * (most - factor));
}

/* Calls that could not all be counted get the benefit of the doubt. */
static enum counted_event main_event_of(const struct program_counts *program,
                                        const struct accounting *accounting)
{
    double in_calls = program->events[EVENT_SYSCALL] * accounting->calls.each;
    double in_faults = program->events[EVENT_FAULT] * accounting->fault;

    if (program->events[EVENT_VM_EXIT] != 0)
        return EVENT_VM_EXIT;
    if (!is_exact(program, EVENT_SYSCALL))
        in_calls = fmax(in_calls, program->system_seconds - 2 * in_faults);
    return in_faults > in_calls ? EVENT_FAULT : EVENT_SYSCALL;
}

static void leave_out(struct explanation *explanation, const char *cost, bool may_be_larger)
{
    texts_add_once(&explanation->leaves_out, cost);
    explanation->leaves_out_much |= may_be_larger;
}

/* These slow a program's own instructions, so its time in the kernel does not bound them. */
static void name_what_is_left_out(struct explanation *explanation, const struct host_record *host)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
    const enum flag *uses = explanation->workload.uses;
    uint32_t frequent = ON_ENTRY | (explanation->has_vms == FLAG_NO ? 0 : ON_AN_EXIT);

    EACH(step, steps) {
        bool is_at_each_switch =
            ends_with(step.clause, "always-on") && step.events & ON_SOME_SWITCH;
        if (step.action == RUNS_CR3)
            leave_out(explanation, "the refills after page table isolation", false);
        if (step.action == RUNS_IBPB && (step.events & frequent || is_at_each_switch))
            leave_out(explanation, "the refills after a barrier", step.events & frequent);
        if (step.action == RUNS_SLOW_GATHERS)
            leave_out(explanation, "slow gathers", true);
        if (step.action == RUNS_SSBD)
            leave_out(explanation, "the store bypass control (SSBD)", true);
    }
    if (uses[CONTROL_STORE_BYPASS] == FLAG_YES)
        leave_out(explanation, "the store bypass control (SSBD)", true);
    if (uses[CONTROL_INDIRECT_BRANCH] == FLAG_YES)
        leave_out(explanation, "the branch control", true);
}

void explain_ceiling(struct result *result, const struct program_counts *program,
                     const struct accounting *accounting)
{
    struct explanation *explanation = explanation_of(result);
    double whole = program->cpu_seconds, counted = 0;
    double seconds = kernel_seconds(program, accounting) + program->unsorted_seconds +
                     accounting->interrupt_share * whole;

    EACH(row, explanation->rows) {
        if (row->basis == SHARE_COUNTED)
            counted += least_of(row->usage.cores) * program->seconds;
    }
    /* What cannot be worked out, such as with no tick in the loop of calls, gives all the time. */
    double ceiling = fmin(100 * seconds / whole, 100);
    double least = fmin(or_zero(100 * counted / whole), 100);
    ceiling = fmax(ceiling, least);
    explanation->ceiling = (struct interval){ceiling, least, ceiling, NAN};
    explanation->ceiling_cores = ceiling / 100 * whole / program->seconds;
    explanation->main_event = main_event_of(program, accounting);
    if (accounting->interrupt_share * whole > seconds / 2)
        explanation->main_event = EVENT_INTERRUPT;
    explanation->is_too_brief = whole < TICKS_OF_A_USEFUL_RUN * accounting->tick;
    name_what_is_left_out(explanation, &result->host);
}
