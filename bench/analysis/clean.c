/* Joins the figures of the cancelled exit and of an in-kernel one. */
#include "bench/analysis/clean.h"

#include <math.h>

#include "bench/result/barrier.h"

static const struct row *find_row(const struct result *result, const char *exit,
                                  const struct row *like)
{
    EACH(row, result->rows) {
        if (row->status == ROW_OK && !row->on_top_of &&
            same_text(row->key.mitigation, like->key.mitigation) &&
            (!exit || same_text(row->key.exit, exit)))
            return row;
    }
    return NULL;
}

void add_clean_costs(struct result *result, const struct result *in_kernel)
{
    EACH(row, result->rows) {
        const struct row *bound = find_row(result, "cancelled", row);
        if (!bound || row->status != ROW_OK || row_is_cancelled(row) || row_is_baseline(row) ||
            !row_is_per_user_exit(row))
            continue;
        row->figures[CLEAN_AT_LEAST] = bound->figures[COST];
        const struct row *rest = in_kernel ? find_row(in_kernel, NULL, row) : NULL;
        if (rest && rest->variant.unverified <= bound->variant.unverified)
            row->figures[CLEAN_ESTIMATE] =
                interval_sum(bound->figures[COST], rest->figures[INDUCED]);
    }
}

void drop_cancelled_rows(struct result *result)
{
    size_t kept = 0;

    EACH(row, result->rows) {
        if (row_is_cancelled(row))
            schema_free(&row_schema, row);
        else
            result->rows.items[kept++] = row;
    }
    result->rows.count = kept;
}
