/* Judges a comparison against the limit of --fail-above. */
#include <math.h>

#include "bench/analysis/compare.h"

/* Of the round trip. A cost near 0 has no useful percentage. */
#define LEAST_RISE 0.001

struct limit {
    double value;
    bool is_percent;
};

/* In percent, or in the old side's cycles. */
static double size_of(const struct change_row *row, const struct change *change, struct limit limit)
{
    if (limit.is_percent)
        return fabs(100 * change->shift.value / change->old);
    double cycles = same_text(row->unit, "ns") ? row->tsc_hz / 1e9 : 1;
    return fabs(change->shift.value) * cycles;
}

static bool can_judge(const struct change_row *row, const struct change *change, struct limit limit)
{
    return change->test.verdict > VERDICT_TOO_FEW &&
           (limit.is_percent || !same_text(row->metric, metrics[RATE].name));
}

/* What is wrong with it, or NULL. */
static const char *regression(const struct change_row *row, const struct change *change,
                              struct limit limit)
{
    double size = size_of(row, change, limit);
    bool is_trifle = limit.is_percent && fabs(change->shift.value) < LEAST_RISE * row->main.old;
    if (!can_judge(row, change, limit) || change->test.verdict != VERDICT_SLOWER ||
        size <= limit.value || is_trifle)
        return NULL;
    return intern("%s with %s %s by %.1f%s, above the limit of %g", key_subject(&row->key),
                  row->key.mitigation, change == &row->cost ? "costs more" : "is slower", size,
                  limit.is_percent ? "%" : " cycles", limit.value);
}

static const char *failure(const struct row_key *key)
{
    return intern("%s with %s ran on the old side and failed on the new one", key_subject(key),
                  key->mitigation);
}

int compare_gate(struct result *result, double value, bool is_percent, struct error *error)
{
    const struct comparison *comparison = result->comparison;
    struct limit limit = {value, is_percent};
    const char *finding = NULL;
    size_t judged = 0, rows = comparison->rows.count;
    EACH(row, comparison->rows) {
        const char *own =
            or_else(regression(row, &row->main, limit), regression(row, &row->cost, limit));
        if (row->newly_fails)
            own = or_else(own, failure(&row->key));
        if (!own && !can_judge(row, &row->main, limit) && !can_judge(row, &row->cost, limit))
            continue;
        judged++;
        row->regression = flag_of(own != NULL);
        finding = or_else(finding, own);
    }
    EACH(row, comparison->unmatched) {
        if (row->only_in != SIDE_OLD)
            continue;
        rows++;
        if (row->other_side == OTHER_FAILED)
            finding = or_else(finding, failure(&row->key));
    }
    if (judged && judged < rows)
        result_warn(result, "--fail-above judged only %zu of %zu rows.", judged, rows);
    if (finding)
        return FAIL(error, STATUS_FINDING, "regression: %s", finding);
    if (!judged)
        return FAIL(error, STATUS_USAGE,
                    "--fail-above could judge no row, which is not a pass; give more runs a side%s",
                    is_percent ? "" : ", or a percentage for rates");
    return STATUS_OK;
}
