/* `compare`: the changes, then what was left out, then how the hosts differ. */
#include <math.h>

#include "bench/report/views/costs.h"
#include "bench/result/comparison.h"

#define FIELDS                                                                                     \
    "workload exit mitigation site metric unit state basis old new change+- percent+- verdict "    \
    "cost_old cost_new cost_change+- cost_core_change+- cost_verdict old_runs new_runs old_boots " \
    "new_boots test p unverified note differences column on_top_of reach cpu gate gate_reason"

static const char *runs_in_words(double runs, double boots, const char *side)
{
    if (boots < runs)
        return textf("%.0f %s from %.0f boot%s", runs, side, boots, boots > 1 ? "s" : "");
    return textf("%s %s", count_text(runs), side);
}

static void add_notes(struct document *document, const struct comparison *comparison)
{
    static const char *const tests[] = {
        [TEST_NONE] = "too few for any test",
        [TEST_YUEN] = "trimmed means of their launches, by Yuen's test",
        [TEST_WELCH] = "means, by Welch's test, as they are too few for a rank test",
        [TEST_PREDICTION] = "means, and the prediction interval of the side with more runs",
        [TEST_RANKS] = "medians, and the Mann-Whitney test with its shift",
        [TEST_PAIRED] = "the trimmed mean of the ratios within a round",
    };
    const char *old = side_label(comparison, SIDE_OLD, NULL);
    const char *new = comparison->labels.count == 2 ? comparison->labels.items[1] : "new";
    SCOPED_INDEX struct index said = {0};

    EACH(row, comparison->rows) {
        const char *line =
            textf("Runs: %s and %s; %s.", runs_in_words(row->old_runs, row->old_boots, old),
                  runs_in_words(row->new_runs, row->new_boots, or_else(row->column, new)),
                  tests[row->main.test_kind]);
        if (!index_repeats(&said, line))
            ADD_NOTE(document, "%s", line);
        note_key(document, &row->key, row->note);
    }
    ADD_NOTE(document,
             "Change is %s minus %s, with an interval that is 95%% for all rows together.",
             comparison->labels.count > 2 ? "each side" : new, old);
}

static bool is_rate(const struct change_row *row)
{
    return same_text(row->metric, metrics[RATE].name);
}

/* The change in the quoted figure. */
static const struct change *leading_change(const struct change_row *row)
{
    return isfinite(row->cost.old) ? &row->cost : &row->main;
}

/* Times of a command are long, and would not fit as nanoseconds. */
static const char *unit_for(const struct change_row *row, double *scale)
{
    bool is_long = same_text(row->unit, unit_names[UNIT_NS]) && row->main.old >= 1e6;

    *scale = is_long ? 1e-6 : 1;
    return is_long ? "ms" : unit_in_words(row->unit);
}

static const char *amount_text(const struct change_row *row, struct interval amount, bool with_sign)
{
    double scale;

    unit_for(row, &scale);
    if (is_rate(row))
        return rate_text(amount, with_sign);
    if (isnan(amount.high) && !with_sign)
        return value_text(amount.value * scale);
    return interval_text(interval_scaled(amount, scale), with_sign);
}

/* An interval that leaves room for a large change does not show that there is none. */
static const char *verdict_of(const struct change_row *row, const struct change *change)
{
    enum { LARGE_PERCENT = 10 };
    bool is_open = fmax(change->percent.high, -change->percent.low) > LARGE_PERCENT;

    if (change == &row->main && is_open && change->test.verdict == VERDICT_INDISTINGUISHABLE)
        return "unclear";
    return verdict_text(change->test.verdict);
}

static const char *row_name(const struct change_row *row)
{
    /* Held runs differ in just their mitigation. */
    return textf("%s%s", row->held ? key_subject(&row->key) : key_name(&row->key),
                 row->unverified ? "*" : "");
}

static void add_marks(struct line *line, const struct change_row *row)
{
    annotate(line, row->cpu);
    annotate(line, row->on_top_of && !same_text(row->key.mitigation, "none") ? ON_TOP : NULL);
    annotate(line, basis_in_words(row->basis));
    if (row->unverified)
        explain_star(line->table);
}

static void add_change_line(struct table *table, const struct comparison *comparison,
                            const struct change_row *row, const struct change *change)
{
    struct line *line = add_line(table, "row", row_name(row));
    const char *old = side_label(comparison, SIDE_OLD, NULL),
               *new = side_label(comparison, SIDE_NEW, row->column);

    /* A space keeps a side's name apart from the other headings. */
    set_figure(line, textf(" %s", old), amount_text(row, lone_value(change->old), false));
    set_figure(line, textf(" %s", new), amount_text(row, lone_value(change->new), false));
    set_figure(line, "change", amount_text(row, change->shift, true));
    set_figure(line, "%",
               number_text(change->percent.value, fmax(fabs(change->percent.value), 1), true));
    set_cell(line, "verdict", COLUMN_VERDICT, verdict_of(row, change));
    add_marks(line, row);
    EACH(difference, row->differences) {
        annotate(line, difference);
    }
}

/* The cover letter's shape: the first side's level, and a column of percentages for each other. */
static void add_side_columns(struct table *table, const struct comparison *comparison,
                             const struct group *rows)
{
    SCOPED_INDEX struct index lines = {0};

    EACH_OF(struct change_row, row, rows) {
        const struct change *change = leading_change(row);
        const char *label = side_label(comparison, SIDE_NEW, row->column);
        struct line **line = (struct line **)index_slot(
            &lines, textf("%s\n%s", row_name(row), or_else(row->cpu, "")));
        if (!*line) {
            *line = add_line(table, "row", row_name(row));
            set_figure(*line, textf(" %s", side_label(comparison, SIDE_OLD, NULL)),
                       amount_text(row, lone_value(change->old), false));
            add_marks(*line, row);
        }
        set_figure(*line, textf(" %s, %%", label), interval_text(change->percent, true));
        EACH(difference, row->differences) {
            annotate(*line, textf("%s: %s", label, difference));
        }
    }
}

/* With one row and many sides, as for a command with each fix off, the sides are the lines. */
static void add_side_lines(struct table *table, const struct comparison *comparison,
                           const struct group *rows)
{
    const struct change_row *first = rows->items[0];
    struct line *line = add_line(table, "side", side_label(comparison, SIDE_OLD, NULL));

    set_figure(line, row_name(first),
               amount_text(first, lone_value(leading_change(first)->old), false));
    add_marks(line, first);
    EACH_OF(struct change_row, row, rows) {
        const struct change *change = leading_change(row);
        line = add_line(table, "side", side_label(comparison, SIDE_NEW, row->column));
        set_figure(line, row_name(first), amount_text(row, lone_value(change->new), false));
        set_figure(line, "change, %", interval_text(change->percent, true));
        set_cell(line, "verdict", COLUMN_VERDICT, verdict_of(row, change));
        EACH(difference, row->differences) {
            annotate(line, difference);
        }
    }
}

static void add_tables(struct document *document, const struct comparison *comparison,
                       const struct group *rows)
{
    const struct change_row *first = rows->items[0];
    const char *what = first->key.workload ? "Time" : "Plain exits, and each mitigation's cost,";
    struct table *table =
        add_table(document, is_rate(first) ? textf("Rate in %s: higher is better", rows->name)
                                           : textf("%s in %s", what, rows->name));
    bool is_one_row = true;

    EACH_OF(struct change_row, row, rows) {
        is_one_row &= same_text(row_name(row), row_name(first)) && !row->cpu;
    }
    if (comparison->labels.count > 2 && is_one_row) {
        add_side_lines(table, comparison, rows);
    } else if (comparison->labels.count > 2) {
        add_side_columns(table, comparison, rows);
    } else {
        struct table *trips =
            add_detail(document, textf("The round trip with each mitigation, in %s", rows->name));
        EACH_OF(struct change_row, row, rows) {
            add_change_line(table, comparison, row, leading_change(row));
            if (leading_change(row) != &row->main)
                add_change_line(trips, comparison, row, &row->main);
        }
    }
}

/* With several columns, each of these says which it belongs to. */
static const char *name_in_column(const struct comparison *comparison, const char *column,
                                  const char *name)
{
    return comparison->labels.count > 2 ? textf("%s: %s", or_else(column, ""), name) : name;
}

static void add_what_differs(struct document *document, const struct comparison *comparison)
{
    const char *sides = comparison->labels.count == 2
                            ? texts_join(&comparison->labels, " -> ")
                            : textf("%s -> new", side_label(comparison, SIDE_OLD, NULL));
    struct table *table = add_table(document, "Unmatched rows");

    EACH(row, comparison->unmatched) {
        struct line *line =
            add_line(table, "row", name_in_column(comparison, row->column, key_name(&row->key)));
        set_text(line, "measured in", side_label(comparison, row->only_in, row->column));
        set_text(line, "on the other side", other_side_names[row->other_side]);
        annotate(line, row->cpu);
    }
    table = add_table(document, "Differences in host state");
    table->is_detail = comparison->labels.count > 3;
    EACH(item, comparison->host_differences) {
        struct line *line = add_line(
            table, "setting", name_in_column(comparison, item->column, or_else(item->name, "")));
        set_prose(line, sides, textf("%s -> %s", or_else(item->old, ""), or_else(item->new, "")));
    }
    if (!comparison->host_differences.count)
        ADD_NOTE(document, "%s",
                 property_find(&comparison->host_in_common, "kernel")
                     ? "The recorded host state is the same on both sides."
                     : "These files record no host state.");
}

/* The largest change that is real, and how many others there are. */
static const char *conclusion(const struct comparison *comparison)
{
    const struct change_row *largest = NULL;
    size_t changed = 0, untested = 0;
    double widest = 0;

    EACH(row, comparison->rows) {
        const struct change *change = leading_change(row);
        widest = fmax(widest, fmax(change->percent.high, -change->percent.low));
        if (change->test.verdict <= VERDICT_TOO_FEW)
            untested++;
        if (change->test.verdict < VERDICT_SLOWER)
            continue;
        changed++;
        if (!largest || fabs(change->percent.value) > fabs(leading_change(largest)->percent.value))
            largest = row;
    }
    if (untested == comparison->rows.count)
        return "There are too few runs to tell the sides apart.";
    if (!largest)
        return textf("No difference was shown%s.",
                     comparison->rows.count == 1 && widest > 0
                         ? textf(", and one of over %s is ruled out", percent_text(widest))
                         : "");
    const struct change *change = leading_change(largest);
    const char *size = percent_text(fabs(change->percent.value));
    return textf("Against %s, %s is %s%s%s on %s.%s", side_label(comparison, SIDE_OLD, NULL),
                 side_label(comparison, SIDE_NEW, largest->column), size, size[0] ? " " : "",
                 verdict_text(change->test.verdict), row_name(largest),
                 changed > 1
                     ? textf(" In all, %zu of %zu rows changed.", changed, comparison->rows.count)
                     : "");
}

static void build(struct document *document, const struct result *result)
{
    const struct comparison *comparison = result->comparison;
    SCOPED_GROUPS struct groups by_unit = {0};
    double scale;

    EACH(row, comparison->rows) {
        groups_add(&by_unit, unit_for(row, &scale), row);
    }
    EACH(rows, by_unit) {
        add_tables(document, comparison, rows);
    }
    document->conclusion = conclusion(comparison);
    EACH(row, comparison->rows) {
        conclude_gate(document, row->judged);
    }
    EACH(row, comparison->unmatched) {
        conclude_gate(document, row->judged);
    }
    if (comparison->next)
        ADD_NOTICE(document, "%s", comparison->next);
    add_what_differs(document, comparison);
    add_notes(document, comparison);
}

VIEW(compare, KIND_COMPARE, "exitbench: old against new", FIELDS, build);
