/* Judges changes against a limit. What could not be seen, or no longer runs, is no pass. */
#include "bench/compare/compare.h"
#include "bench/measure/figures/quoted.h"

static const char *row_name(const struct row_key *key)
{
    if (same_text(key->mitigation, "none"))
        return textf("%s with no mitigation", key_subject(key));
    return textf("%s with %s", key_subject(key), or_else(key->mitigation, ""));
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

static struct gate_record judge(struct regression_gate *gate, const struct change_row *row,
                                const struct change *change)
{
    const char *name = row_name(&row->key), *what = change == &row->cost ? "cost" : "round trip";
    const char *limit_text =
        textf("%g%s", gate->limit, gate->is_percent ? "%" : textf(" %s", unit_in_words(row->unit)));
    bool is_rate = same_text(row->metric, metrics[RATE].name);
    struct interval shift = change->shift;
    double limit = limit_for(gate, row, change);
    bool has_risen = change->test.verdict == VERDICT_SLOWER && fabs(shift.value) > limit;

    if (row->states_differ && !has_risen)
        return (struct gate_record){
            JUDGED_BLIND, textf("%s had the core alone in some runs and shared in others", name)};
    if (row->bases_differ && change == &row->cost)
        return (struct gate_record){
            JUDGED_BLIND, textf("%s ran beside the kernel's own barrier on one side only", name)};
    if (change->test.verdict <= VERDICT_TOO_FEW)
        return (struct gate_record){JUDGED_BLIND,
                                    textf("%s has too few runs or launches to be judged", name)};
    if (is_rate && !gate->is_percent)
        return (struct gate_record){JUDGED_BLIND,
                                    textf("%s is a rate, which needs a limit in percent", name)};
    /* How much a busy thread slows its sibling depends on what it runs. */
    if (has_risen && same_text(row->state, state_names[STATE_SHARED]))
        return (struct gate_record){
            JUDGED_BLIND, textf("%s rose while the core was shared, which may be the cause", name)};
    if (has_risen && gate->judges_code_only && same_text(row->key.mitigation, "none"))
        return (struct gate_record){
            JUDGED_BLIND, textf("%s is slower, which no change to a sequence can cause", name)};
    gate->tested++;
    if (has_risen)
        return (struct gate_record){
            JUDGED_FAIL, textf("%s %s by %s, above the limit of %s", name,
                               change == &row->cost ? "costs more" : "is slower",
                               amount(gate, row, change, fabs(shift.value)), limit_text)};
    /* Either the interval rules a rise of the limit out, or such a rise would have been found. */
    struct interval rise = is_rate ? interval_negated(shift) : shift;
    /* The gate passes only if every row does, so this bound needs no allowance for their number. */
    double worst = rise.value + (rise.high - rise.value) * normal_critical(INTERVAL_LEVEL) /
                                    normal_critical(change->level);
    double seen = isnan(change->test.detectable)
                      ? detectable_difference(shift, INTERVAL_LEVEL, INTERVAL_LEVEL)
                      : change->test.detectable;
    if (worst <= limit || seen <= limit)
        return (struct gate_record){JUDGED_PASS, NULL};
    return (struct gate_record){
        JUDGED_BLIND, textf("%s is too noisy for a limit of %s: its %s is known only to %s", name,
                            limit_text, is_rate ? "rate" : what, amount(gate, row, change, seen))};
}

static struct gate_record noted(struct regression_gate *gate, struct gate_record record)
{
    if (record.gate_reason)
        PUSH(gate->reasons[record.gate], record.gate_reason);
    return record;
}

static struct gate_record judge_absence(struct regression_gate *gate, const struct row_key *key,
                                        enum other_side instead)
{
    static const char *const fates[] = {[OTHER_ABSENT] = "is absent from",
                                        [OTHER_RAN_SOMETHING_ELSE] = "has nothing like it on",
                                        [OTHER_UNAVAILABLE] = "is unavailable on",
                                        [OTHER_NOT_APPLICABLE] = "has no figure on",
                                        [OTHER_FAILED] = "failed on"};
    bool is_broken = instead == OTHER_FAILED || instead == OTHER_UNAVAILABLE;

    return noted(gate, (struct gate_record){is_broken ? JUDGED_FAIL : JUDGED_MISSING,
                                            textf("%s ran on the old side and %s the new one",
                                                  row_name(key), fates[instead])});
}

static void judge_change(struct regression_gate *gate, struct change_row *row)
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
    if (row->effect_is_in_doubt && gate->needs_effects && worst.gate != JUDGED_FAIL)
        worst = (struct gate_record){
            JUDGED_BLIND,
            textf("%s was not shown to have the effect that it had before", row_name(&row->key))};
    if (row->lost_effect)
        worst = (struct gate_record){JUDGED_FAIL,
                                     textf("%s no longer shows its effect", row_name(&row->key))};
    if (row->newly_fails && worst.gate != JUDGED_FAIL)
        row->judged = judge_absence(gate, &row->key, OTHER_FAILED);
    else
        row->judged = noted(gate, worst);
}

struct gate_record gate_judge_first(struct regression_gate *gate, const struct row_key *key,
                                    const char *why)
{
    return noted(gate, (struct gate_record){JUDGED_BLIND,
                                            textf("%s was not judged: %s", row_name(key), why)});
}

static int status_of(const struct regression_gate *gate, struct error *error)
{
    const struct texts *failed = &gate->reasons[JUDGED_FAIL],
                       *missing = &gate->reasons[JUDGED_MISSING],
                       *blind = &gate->reasons[JUDGED_BLIND];

    if (failed->count)
        return FAIL(error, STATUS_FINDING, "regression: %s%s", failed->items[0],
                    failed->count > 1 ? textf("; %zu rows fail in all", failed->count) : "");
    if (missing->count)
        return FAIL(error, gate->is_strict ? STATUS_FINDING : STATUS_USAGE, "a row is missing: %s",
                    missing->items[0]);
    if (!gate->tested && !blind->count)
        return FAIL(error, STATUS_USAGE,
                    "--fail-above could judge no row, which is not a pass; give more runs a side%s",
                    gate->is_percent ? "" : ", or a percentage for rates");
    if (blind->count)
        return FAIL(error, STATUS_USAGE,
                    "cannot tell, which is not a pass: %s. Where noise is the cause, measure again "
                    "for longer, or raise the limit",
                    blind->items[0]);
    return STATUS_OK;
}

int gate_comparison(struct regression_gate *gate, struct result *result, struct error *error)
{
    EACH(row, comparison_of(result)->rows) {
        judge_change(gate, row);
    }
    EACH(row, comparison_of(result)->unmatched) {
        if (row->only_in == SIDE_OLD && !row->has_matched_twin)
            row->judged = judge_absence(gate, &row->key, row->other_side);
    }
    int status = status_of(gate, error);
    for (enum judgement kind = 0; kind <= JUDGED_FAIL; kind++)
        free(gate->reasons[kind].items);
    return status;
}
