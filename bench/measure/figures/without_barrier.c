/* Rebuilds the plain exit from its parts, and quotes costs without the kernel's barrier. */

#include "bench/measure/figures/figures.h"
#include "bench/result/kernel.h"

/*
 * The sum lacks the completion of a port write, and has signal work that a real exit does not. It
 * was 92% of the real exit on a software KVM, and 112% of its instructions in kvm-intel.
 */
#define PARTS_MAY_MISS 0.15

struct interval exit_from_parts(const struct result *result)
{
    const struct row *cancelled = quoted_row(result, "cancelled", "none");
    const struct row *in_kernel = quoted_row(result, KERNEL_PART, "none");

    if (!cancelled || !in_kernel || cancelled->on_top_of || in_kernel->on_top_of)
        return NO_FIGURE;
    struct interval sum = interval_sum(cancelled->figures[QUOTED], in_kernel->figures[QUOTED]);
    double missed = PARTS_MAY_MISS * sum.value;
    return (struct interval){sum.value, sum.low - missed, sum.high + missed, NAN};
}

/* Whether the row stands for the very barrier that the kernel was seen, or says, to issue. */
static bool is_kernels_barrier(const struct result *result, const struct row *row)
{
    bool is_ibpb =
        same_text(row->key.mitigation, "ibpb") || same_text(row->variant.stands_for, "ibpb");

    return is_ibpb && same_text(row->key.exit, "outl") &&
           kernel_barrier_of(&result->host).is_ibpb &&
           result->kernel_barrier.effect != EFFECT_ABSENT;
}

/* The cancelled exit has less to relearn than a real one, so its cost is a lower bound. */
static struct interval by_subtraction(const struct result *result, struct interval least)
{
    const struct row *real = real_exit_of(result);
    struct interval cost = interval_difference(real ? real->figures[QUOTED] : NO_FIGURE,
                                               result->plain_without_barrier);

    if (!(cost.value >= least.value))
        return NO_FIGURE;
    cost.low = fmax(cost.low, least.low);
    return cost;
}

void add_costs_without_barrier(struct result *result)
{
    const struct row *real = real_exit_of(result);

    if (real && real->on_top_of)
        result->plain_without_barrier = exit_from_parts(result);
    EACH(row, result->rows) {
        const struct row *bound = quoted_row(result, "cancelled", row->key.mitigation);
        if (!bound || bound->on_top_of || row->status != ROW_OK ||
            row->key.reach != REACH_USER_EXIT || row_is_baseline(row) || !row_is_per_user_exit(row))
            continue;
        /* These two figures are kept in TSC cycles, at the run's usual clock. */
        double to_tsc = result->host.tsc_hz / unit_hz(&result->host, bound->quoted.unit);
        struct interval least = bound->figures[QUOTED];
        row->figures[NO_BARRIER_AT_LEAST] = interval_scaled(least, to_tsc);
        if (is_kernels_barrier(result, row))
            row->figures[NO_BARRIER_ESTIMATE] =
                interval_scaled(by_subtraction(result, least), to_tsc);
        /* The row is to be quoted afresh. */
        row->quoted.unit = UNIT_UNSTATED;
        row->figures[QUOTED_PERCENT] = NO_FIGURE;
    }
    judge_rows(result);
}

void drop_rows_on(struct result *result, const char *exit)
{
    size_t kept = 0;

    EACH(row, result->rows) {
        if (!same_text(row->key.exit, exit))
            result->rows.items[kept++] = row;
    }
    result->rows.count = kept;
}
