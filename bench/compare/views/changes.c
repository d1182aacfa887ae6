/* The verdicts and the conclusion of a comparison. */
#include "bench/compare/views/changes.h"

#define LARGE_SHARE 0.1 /* a change that nobody would call none */
#define ENDLESS_RATIO 1e9
#define STALLS_EXPECTED 3 /* with that many expected, 19 tries in 20 see one */

bool times_a_command(const struct change_row *row)
{
    return same_text(row->key.workload, COMMAND_WORKLOAD);
}

const char *change_name(const struct change_row *row)
{
    /* Held runs differ in just their mitigation. */
    return textf("%s%s", row->held ? key_subject(&row->key) : key_name(&row->key),
                 row->unverified ? "*" : "");
}

/* Text shows every byte beyond ASCII as ?, so such a name gets its number. */
const char *shown_side(const struct comparison *comparison, const struct change_row *row)
{
    const char *name = side_label(comparison, row ? SIDE_NEW : SIDE_OLD, row ? row->column : NULL);
    bool is_ascii = true;

    for (const char *at = name; *at; at++)
        is_ascii &= isascii(*at) != 0;
    EACH_AT(label_at, label, comparison->labels) {
        if (!is_ascii && same_text(label, name))
            return textf("%s (side %zu)", name, label_at + 1);
    }
    return name;
}

static double fewer_runs(const struct change_row *row)
{
    return fmin(as_number(row->old_runs), as_number(row->new_runs));
}

static bool has_few_runs(const struct change_row *row)
{
    return times_a_command(row) && fewer_runs(row) < RUNS_TO_SEE_STALLS;
}

/* No change was shown, but a large one was not excluded either. */
static bool is_unclear(const struct change_row *row, const struct change *change)
{
    double reach = fmax(change->shift.high, -change->shift.low);
    double large = fmax(LARGE_SHARE * fabs(change->old), least_notable_change(row, change));

    return change->test.verdict == VERDICT_INDISTINGUISHABLE &&
           (reach > large || has_few_runs(row) || row->states_differ);
}

const char *verdict_of(const struct change_row *row, const struct change *change)
{
    if (change == &row->cost && row->bases_differ)
        return "unclear";
    /* A round or a boot may hold many runs, and counts once. */
    if (change->test.verdict == VERDICT_TOO_FEW && row->command_digest)
        return row->against ? "too few rounds" : "too few boots";
    return is_unclear(row, change) ? "unclear" : verdict_text(change->test.verdict);
}

/* As in "11.8 times as long as a (7.4 to 14.1)". */
static const char *times_as_long(struct interval ratio, const char *other)
{
    int decimals = ratio.high - ratio.low < 0.2 ? 2 : 1;
    const char *range = textf(" (%.*f to %.*f)", decimals, ratio.low, decimals, ratio.high);

    if (ratio.high > ENDLESS_RATIO)
        range = textf(" (at least %.1f)", ratio.low);
    return textf("%.1f times as long as %s%s", ratio.value, other,
                 isfinite(ratio.low) ? range : "");
}

static const char *change_in_words(const struct comparison *comparison,
                                   const struct change_row *row)
{
    const struct change *change = leading_change(row);
    const char *old = shown_side(comparison, NULL), *new = shown_side(comparison, row);
    const char *where = times_a_command(row) ? "" : textf(" on %s", change_name(row));
    const char *size = percent_text(fabs(change->percent.value));
    struct interval ratio = {1 + change->percent.value / 100, 1 + change->percent.low / 100,
                             1 + change->percent.high / 100, NAN};
    bool is_time = !compares_rates(row) && ratio.value > 0;

    if (is_time && ratio.value >= 2)
        return textf("%s takes %s%s.", new, times_as_long(ratio, old), where);
    if (is_time && ratio.value <= 0.5) {
        struct interval inverse = {1 / ratio.value, 1 / ratio.high, 1 / fmax(ratio.low, 0), NAN};
        return textf("%s takes %s%s.", old, times_as_long(inverse, new), where);
    }
    return textf("Against %s, %s is %s%s%s%s.", old, new, size, size[0] ? " " : "",
                 verdict_text(change->test.verdict), where);
}

struct tally {
    const struct change_row *largest;
    size_t changed, untested, unclear;
    double widest; /* in percent */
    double fewest_runs;
    bool are_means, has_few_runs;
};

static struct tally tally_of(const struct comparison *comparison)
{
    struct tally tally = {.fewest_runs = INFINITY, .are_means = true};

    EACH(row, comparison->rows) {
        const struct change *change = leading_change(row);
        enum test_kind test = change->test_kind;
        tally.widest = fmax(tally.widest, fmax(change->percent.high, -change->percent.low));
        tally.are_means &= row->command_digest && (test == TEST_PAIRED || test == TEST_WELCH);
        tally.fewest_runs = fmin(tally.fewest_runs, fewer_runs(row));
        tally.has_few_runs |= has_few_runs(row);
        if (change->test.verdict <= VERDICT_TOO_FEW)
            tally.untested++;
        if (is_unclear(row, change))
            tally.unclear++;
        if (change->test.verdict < VERDICT_SLOWER)
            continue;
        tally.changed++;
        if (!tally.largest ||
            fabs(change->percent.value) > fabs(leading_change(tally.largest)->percent.value))
            tally.largest = row;
    }
    return tally;
}

const char *changes_in_words(const struct comparison *comparison)
{
    struct tally tally = tally_of(comparison);
    size_t rows = comparison->rows.count, open = tally.untested + tally.unclear;
    const struct change_row *first = rows ? comparison->rows.items[0] : NULL;

    if (comparison->no_verdict)
        return textf("There is no verdict: %s.", comparison->no_verdict);
    if (tally.untested == rows) {
        const char *lack = rows ? verdict_of(first, leading_change(first)) : "";
        return textf("Cannot tell: there are %s to tell the sides apart.",
                     starts_with(lack, "too few") ? lack : "too few runs");
    }
    if (tally.largest && (tally.changed > 1 || open))
        return textf("%s In all, %zu of %zu rows changed%s.",
                     change_in_words(comparison, tally.largest), tally.changed, rows,
                     open ? textf(", and for %zu it cannot tell", open) : "");
    if (tally.largest)
        return change_in_words(comparison, tally.largest);
    if (tally.has_few_runs)
        return textf("Cannot tell: no difference was shown, but it takes %d runs of each side to "
                     "see whether one stalls now and then.",
                     RUNS_TO_SEE_STALLS);
    if (open)
        return textf("Cannot tell: no difference was shown, but a large one may exist%s. Measure "
                     "for longer.",
                     open < rows ? textf(" in %zu of %zu rows", open, rows) : "");
    if (tally.are_means)
        return textf("No difference was shown, and one of over %s in the mean time is ruled out, "
                     "unless a side stalls less than once in %.0f runs.",
                     percent_text(tally.widest), floor(tally.fewest_runs / STALLS_EXPECTED));
    return "No difference was shown.";
}

enum { MOST_REASONS = 10 }; /* of the gate's, in the short form */

void conclude_gate(struct document *document, size_t counts[JUDGED_FAIL + 1],
                   struct gate_record judged)
{
    static const char *const labels[] = {
        [JUDGED_BLIND] = "CANNOT TELL", [JUDGED_MISSING] = "MISSING", [JUDGED_FAIL] = "FAIL"};

    if (!judged.gate)
        return;
    counts[judged.gate]++;
    if (judged.gate != JUDGED_PASS) {
        struct texts *place =
            counts[judged.gate] <= MOST_REASONS ? &document->notices : &document->notes;
        PUSH(*place, textf("%s: %s.", labels[judged.gate], or_else(judged.gate_reason, "")));
    }
    document->conclusion = textf("The gate: %zu failed, %zu missing, %zu undecided and %zu passed.",
                                 counts[JUDGED_FAIL], counts[JUDGED_MISSING], counts[JUDGED_BLIND],
                                 counts[JUDGED_PASS]);
}
