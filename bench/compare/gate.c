/* Judges changes against a limit. What could not be seen, or no longer runs, is no pass. */
#include "bench/compare/compare.h"
#include "bench/measure/figures/quoted.h"

/* The reason continues a sentence that begins with the row's name. */
static struct gate_record judged(enum judgement judgement, const struct row_key *key,
                                 const char *reason)
{
    const char *with =
        same_text(key->mitigation, "none") ? "no mitigation" : or_else(key->mitigation, "");

    return (struct gate_record){judgement, textf("%s with %s %s", key_subject(key), with, reason)};
}

static double limit_for(const struct regression_gate *gate, const struct change_row *row,
                        const struct change *change)
{
    if (!gate->is_percent)
        return gate->limit;
    return fmax(gate->limit / 100 * fabs(change->old), least_notable_change(row, change));
}

static const char *amount(const struct regression_gate *gate, const struct change_row *row,
                          const struct change *change, double size)
{
    if (gate->is_percent && size < 10 * change->old)
        return textf("%.1f%%", 100 * size / change->old);
    return textf("%.1f %s", size, unit_in_words(row->unit));
}

/* What follows the row's name if it cannot be judged; or NULL. */
static const char *why_blind(const struct regression_gate *gate, const struct change_row *row,
                             const struct change *change, bool has_risen)
{
    if (row->states_differ && !has_risen)
        return "had the core alone in some runs and shared in others";
    if (row->bases_differ && change == &row->cost)
        return "ran beside the kernel's own barrier on one side only";
    if (change->test.verdict <= VERDICT_TOO_FEW)
        return "has too few runs or launches to be judged";
    if (compares_rates(row) && !gate->is_percent)
        return "is a rate, which needs a limit in percent";
    /* How much a busy thread slows its sibling depends on what it runs. */
    if (has_risen && same_text(row->state, state_names[STATE_SHARED]))
        return "rose while the core was shared, which may be the cause";
    if (has_risen && gate->judges_code_only && same_text(row->key.mitigation, "none"))
        return "is slower, which no change to a sequence can cause";
    return NULL;
}

static struct gate_record judge(struct regression_gate *gate, const struct change_row *row,
                                const struct change *change)
{
    const char *what = change == &row->cost ? "cost" : "round trip";
    const char *limit_text =
        textf("%g%s", gate->limit, gate->is_percent ? "%" : textf(" %s", unit_in_words(row->unit)));
    struct interval shift = change->shift;
    double limit = limit_for(gate, row, change);
    bool has_risen = change->test.verdict == VERDICT_SLOWER && fabs(shift.value) > limit;
    const char *obstacle = why_blind(gate, row, change, has_risen);

    if (obstacle)
        return judged(JUDGED_BLIND, &row->key, obstacle);
    gate->tested++;
    struct interval rise = compares_rates(row) ? interval_negated(shift) : shift;
    if (has_risen && gate->needs_proof && rise.low <= limit)
        return judged(JUDGED_BLIND, &row->key,
                      textf("rose by %s, but perhaps by only %s, which is within the limit of %s",
                            amount(gate, row, change, rise.value),
                            amount(gate, row, change, rise.low), limit_text));
    if (has_risen)
        return judged(JUDGED_FAIL, &row->key,
                      textf("%s by %s, above the limit of %s",
                            change == &row->cost ? "costs more" : "is slower",
                            amount(gate, row, change, fabs(shift.value)), limit_text));
    /* The gate passes only if every row does, so this bound needs no allowance for their number. */
    double worst = rise.value + (rise.high - rise.value) * normal_critical(INTERVAL_LEVEL) /
                                    normal_critical(change->level);
    double seen = isnan(change->test.detectable)
                      ? detectable_difference(shift, INTERVAL_LEVEL, INTERVAL_LEVEL)
                      : change->test.detectable;
    /* Either the interval rules a rise of the limit out, or such a rise would have been found. */
    if (worst <= limit || seen <= limit)
        return (struct gate_record){JUDGED_PASS, NULL};
    return judged(JUDGED_BLIND, &row->key,
                  textf("is too noisy for a limit of %s: its %s is known only to %s", limit_text,
                        compares_rates(row) ? "rate" : what, amount(gate, row, change, seen)));
}

static struct gate_record noted(struct regression_gate *gate, struct gate_record record)
{
    if (!gate->first_reason[record.gate])
        gate->first_reason[record.gate] = record.gate_reason;
    if (record.gate == JUDGED_FAIL)
        gate->failed++;
    return record;
}

static struct gate_record judge_absence(const struct row_key *key, enum other_side instead)
{
    static const char *const fates[] = {[OTHER_ABSENT] = "is absent from",
                                        [OTHER_RAN_SOMETHING_ELSE] = "has nothing like it on",
                                        [OTHER_UNAVAILABLE] = "is unavailable on",
                                        [OTHER_NOT_APPLICABLE] = "has no figure on",
                                        [OTHER_FAILED] = "failed on"};
    bool is_broken = instead == OTHER_FAILED || instead == OTHER_UNAVAILABLE;

    return judged(is_broken ? JUDGED_FAIL : JUDGED_MISSING, key,
                  textf("ran on the old side and %s the new one", fates[instead]));
}

static struct gate_record judge_change(struct regression_gate *gate, const struct change_row *row)
{
    struct gate_record worst = {0};

    if (gate->scope != GATE_ROUND_TRIP && row->cost.test.verdict)
        worst = judge(gate, row, &row->cost);
    /* A round trip with a route's system call in it says nothing, where the cost does. */
    bool cost_is_enough = worst.gate && (row->has_route_call || gate->scope == GATE_QUOTED);
    if (gate->scope != GATE_COST && !cost_is_enough) {
        struct gate_record own = judge(gate, row, &row->main);
        worst = own.gate > worst.gate ? own : worst;
    }
    if (row->lost_effect)
        return judged(JUDGED_FAIL, &row->key, "no longer shows its effect");
    if (worst.gate == JUDGED_FAIL)
        return worst;
    if (row->newly_fails)
        return judge_absence(&row->key, OTHER_FAILED);
    if (row->effect_is_in_doubt && gate->needs_effects)
        return judged(JUDGED_BLIND, &row->key,
                      "was not shown to have the effect that it had before");
    return worst;
}

static int status_of(const struct regression_gate *gate)
{
    const char *const *reason = gate->first_reason;

    if (gate->failed)
        return FAIL(STATUS_FINDING, "regression: %s%s", reason[JUDGED_FAIL],
                    gate->failed > 1 ? textf("; %zu rows fail in all", gate->failed) : "");
    if (reason[JUDGED_MISSING])
        return FAIL(gate->is_strict ? STATUS_FINDING : STATUS_USAGE, "a row is missing: %s",
                    reason[JUDGED_MISSING]);
    if (reason[JUDGED_BLIND])
        return REFUSE("cannot tell, which is not a pass: %s. Where noise is the cause, measure "
                      "again for longer, or raise the limit",
                      reason[JUDGED_BLIND]);
    if (!gate->tested)
        return REFUSE(
            "--fail-above could judge no row, which is not a pass; give more runs a side%s",
            gate->is_percent ? "" : ", or a percentage for rates");
    return STATUS_OK;
}

int gate_comparison(struct regression_gate *gate, struct result *result)
{
    const char *is_new = "was not judged: the accepted level does not have it";

    EACH(row, comparison_of(result)->unmatched) {
        if (row->only_in == SIDE_NEW && gate->judges_new_rows)
            row->judged = noted(gate, judged(JUDGED_BLIND, &row->key, is_new));
    }
    EACH(row, comparison_of(result)->rows) {
        row->judged = noted(gate, judge_change(gate, row));
    }
    EACH(row, comparison_of(result)->unmatched) {
        if (row->only_in == SIDE_OLD && !row->has_matched_twin)
            row->judged = noted(gate, judge_absence(&row->key, row->other_side));
    }
    return status_of(gate);
}
