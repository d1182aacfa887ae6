/* `compare`: the changes, then what was left out, then how the hosts differ. */
#include "bench/compare/views/changes.h"

#define FIELDS                                                                                     \
    "workload exit mitigation site metric unit state basis old new change+- percent+- verdict "    \
    "cost_old cost_new cost_change+- cost_core_change+- cost_verdict old_runs new_runs old_boots " \
    "new_boots test p unverified note differences column on_top_of reach cpu gate "                \
    "gate_reason" CSV_CONTEXT " against /label /time /host.cpu /host.kernel /no_verdict"

static const char *runs_in_words(int64_t runs, int64_t boots, const char *side)
{
    if (boots != NO_COUNT && boots < runs)
        return textf("%ld %s from %ld boot%s", runs, side, boots, boots > 1 ? "s" : "");
    return textf("%s %s", count_text(as_number(runs)), side);
}

static void add_notes(struct document *document, const struct comparison *comparison)
{
    static const char *const tests[] = {
        [TEST_NONE] = "too few for any test",
        [TEST_YUEN] = "trimmed means of their launches, by Yuen's test",
        [TEST_WELCH] = "means, by Welch's test, as they are too few for a rank test",
        [TEST_PREDICTION] = "means, and the prediction interval of the side with more runs",
        [TEST_RANKS] = "medians, and the Mann-Whitney test with its shift",
        [TEST_PAIRED] = "the ratio of their means, paired by round",
    };
    const char *old = shown_side(comparison, NULL);
    const char *new = comparison->labels.count == 2 ? comparison->labels.items[1] : "new";
    SCOPED(index) said = {0};

    EACH(row, comparison->rows) {
        /* So it was in release 2, whose rows do not have `against`. */
        bool is_trimmed = row->main.test_kind == TEST_PAIRED && !row->against;
        const char *line =
            textf("Runs: %s and %s; %s.", runs_in_words(row->old_runs, row->old_boots, old),
                  runs_in_words(row->new_runs, row->new_boots, or_else(row->column, new)),
                  is_trimmed ? "the trimmed mean of the ratios within a round"
                             : tests[row->main.test_kind]);
        if (!index_repeats(&said, line))
            ADD_NOTE(document, "%s", line);
        note_key(document, &row->key, row->note);
    }
    ADD_NOTE(document,
             "Change is %s minus %s, with an interval that is 95%% for all rows together.",
             comparison->labels.count > 2 ? "each side" : new, old);
}

/* Times of a command are long, and would not fit as nanoseconds. */
static bool is_in_ms(const struct change_row *row)
{
    return same_text(row->unit, unit_names[UNIT_NS]) &&
           (row->main.old >= 1e6 || times_a_command(row));
}

static const char *amount_text(const struct change_row *row, struct interval amount, bool with_sign)
{
    double scale = is_in_ms(row) ? 1e-6 : 1;

    if (compares_rates(row))
        return rate_text(amount, with_sign);
    if (isnan(amount.high) && !with_sign)
        return value_text(amount.value * scale);
    return interval_text(interval_scaled(amount, scale), with_sign);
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
    struct line *line = add_line(table, "row", change_name(row));
    const char *old = shown_side(comparison, NULL), *new = shown_side(comparison, row);

    /* A space keeps a side's name apart from the other headings. */
    set_figure(line, textf(" %s", old), amount_text(row, lone_value(change->old), false));
    set_figure(line, textf(" %s", new), amount_text(row, lone_value(change->new), false));
    set_figure(line, "change", amount_text(row, change->shift, true));
    set_figure(line, "%",
               number_text(change->percent.value, fmax(fabs(change->percent.value), 1), true));
    set_figure(line, "runs", row->against ? count_text(as_number(row->new_runs)) : NULL);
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
    SCOPED(index) lines = {0};

    EACH_OF(struct change_row, row, rows) {
        const struct change *change = leading_change(row);
        const char *label = shown_side(comparison, row);
        struct line **line = (struct line **)index_slot(
            &lines, textf("%s\n%s", change_name(row), or_else(row->cpu, "")));
        if (!*line) {
            *line = add_line(table, "row", change_name(row));
            set_figure(*line, textf(" %s", shown_side(comparison, NULL)),
                       amount_text(row, lone_value(change->old), false));
            set_figure(*line, "runs", row->against ? count_text(as_number(row->old_runs)) : NULL);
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
    struct line *line = add_line(table, "side", shown_side(comparison, NULL));
    const char *heading = times_a_command(first) ? "mean" : change_name(first);

    set_figure(line, heading, amount_text(first, lone_value(leading_change(first)->old), false));
    set_figure(line, "runs", count_text(as_number(first->old_runs)));
    add_marks(line, first);
    EACH_OF(struct change_row, row, rows) {
        const struct change *change = leading_change(row);
        line = add_line(table, "side", shown_side(comparison, row));
        set_figure(line, heading, amount_text(row, lone_value(change->new), false));
        set_figure(line, "runs", count_text(as_number(row->new_runs)));
        if (!comparison->no_verdict) {
            set_figure(line, "change, %", interval_text(change->percent, true));
            set_cell(line, "verdict", COLUMN_VERDICT, verdict_of(row, change));
        }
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
    struct table *table = add_table(
        document, compares_rates(first) ? textf("Rate in %s: higher is better", rows->name)
                                        : textf("%s in %s", what, rows->name));
    bool is_one_row = true;

    EACH_OF(struct change_row, row, rows) {
        is_one_row &= same_text(change_name(row), change_name(first)) && !row->cpu;
    }
    if (is_one_row && (comparison->labels.count > 2 || times_a_command(first))) {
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

/* A newer kernel has a few more settings, but a pasted block lacks dozens. */
enum { MOST_ONE_SIDED = 15 };

static bool is_one_sided(const struct difference *difference)
{
    return same_text(difference->old, NOT_RECORDED) || same_text(difference->new, NOT_RECORDED);
}

static void add_what_differs(struct document *document, const struct comparison *comparison)
{
    const char *sides = comparison->labels.count == 2
                            ? texts_join(&comparison->labels, " -> ")
                            : textf("%s -> new", shown_side(comparison, NULL));
    struct table *table = add_table(document, "Unmatched rows");

    EACH(row, comparison->unmatched) {
        struct line *line =
            add_line(table, "row", name_in_column(comparison, row->column, key_name(&row->key)));
        set_text(line, "measured in", side_label(comparison, row->only_in, row->column));
        set_text(line, "on the other side", other_side_names[row->other_side]);
        annotate(line, row->cpu);
    }
    size_t one_sided = 0;
    EACH(item, comparison->host_differences) {
        one_sided += is_one_sided(item) ? 1 : 0;
    }
    table = add_table(document, "Differences in host state");
    struct table *lacking = table;
    table->is_detail = comparison->labels.count > 3;
    if (one_sided > MOST_ONE_SIDED) {
        table->footer = "Many settings are recorded on one side only; --verbose lists them.";
        lacking = add_detail(document, "Settings that are recorded on one side only");
    }
    EACH(item, comparison->host_differences) {
        const char *name = name_in_column(comparison, item->column, or_else(item->name, ""));
        struct line *line = add_line(is_one_sided(item) ? lacking : table, "setting", name);
        set_prose(line, sides, textf("%s -> %s", or_else(item->old, ""), or_else(item->new, "")));
    }
    if (!comparison->host_differences.count)
        ADD_NOTE(document, "%s",
                 property_find(&comparison->host_in_common, "kernel")
                     ? "The recorded host state is the same on both sides."
                     : "These files record no host state.");
}

static void build(struct document *document, const struct result *result)
{
    size_t judged[JUDGED_FAIL + 1] = {0};
    const struct comparison *comparison = comparison_of(result);
    SCOPED(groups) by_unit = {0};

    EACH(row, comparison->rows) {
        groups_add(&by_unit, is_in_ms(row) ? "ms" : unit_in_words(row->unit), row);
    }
    EACH(rows, by_unit) {
        add_tables(document, comparison, rows);
    }
    document->conclusion = changes_in_words(comparison);
    EACH(row, comparison->rows) {
        conclude_gate(document, judged, row->judged);
    }
    EACH(row, comparison->unmatched) {
        conclude_gate(document, judged, row->judged);
    }
    if (comparison->next)
        ADD_NOTICE(document, "%s", comparison->next);
    if (result->time) {
        document->title = textf("exitbench: %s", texts_join(&comparison->labels, " against "));
        document->host = textf("%s%s%.10s", or_else(document->host, ""), document->host ? ", " : "",
                               result->time);
    }
    add_what_differs(document, comparison);
    add_notes(document, comparison);
}

VIEW(compare, &compare_kind, "exitbench: old against new", FIELDS, build, comparison_samples,
     comparison_tests);
