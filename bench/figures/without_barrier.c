/* Works out a cost without the kernel's barrier, from the cancelled exit and an in-kernel one. */
#include "bench/figures/without_barrier.h"

#include "bench/figures/summarise.h"
#include "bench/result/quoted.h"

static const struct row *find_row(const struct result *result, enum reach reach,
                                  const struct row *like)
{
    EACH(row, result->rows) {
        if (row->status == ROW_OK && !row->on_top_of &&
            same_text(row->key.mitigation, like->key.mitigation) && row->key.reach == reach)
            return row;
    }
    return NULL;
}

void add_costs_without_barrier(struct result *result, const struct result *in_kernel)
{
    EACH(row, result->rows) {
        const struct row *bound = find_row(result, REACH_KVM_RUN, row);
        if (!bound || row->status != ROW_OK || row->key.reach != REACH_USER_EXIT ||
            row_is_baseline(row) || !row_is_per_user_exit(row))
            continue;
        /* These two figures are kept in TSC cycles, at the run's usual clock. */
        double to_tsc = result->host.tsc_hz / unit_hz(&result->host, bound->quoted.unit);
        struct interval least = interval_scaled(bound->figures[QUOTED], to_tsc);
        const struct row *rest = in_kernel ? find_row(in_kernel, REACH_KERNEL_EXIT, row) : NULL;
        row->figures[NO_BARRIER_AT_LEAST] = least;
        /* The row is to be quoted afresh. */
        row->quoted.unit = UNIT_UNSTATED;
        row->figures[QUOTED_PERCENT] = NO_FIGURE;
        if (!rest || rest->variant.unverified > bound->variant.unverified)
            continue;
        struct interval induced = rest->figures[INDUCED];
        row->figures[NO_BARRIER_ESTIMATE] =
            induced.value > 0 ? interval_sum(least, induced) : least;
    }
    judge_rows(result);
}

void drop_rows_reaching(struct result *result, enum reach reach)
{
    size_t kept = 0;

    EACH(row, result->rows) {
        if (row->key.reach == reach)
            schema_free(&row_schema, row);
        else
            result->rows.items[kept++] = row;
    }
    result->rows.count = kept;
}
