/* `tune`: the winners beside Linux's own sequences. */
#include "bench/measure/views/costs.h"
#include "bench/measure/views/effects.h"
#include "bench/verify/views/search_chart.h"

#define FIELDS "mitigation exit state " QUOTED_FIELDS "cost_core+- cost+- effect margin"

static const struct row *row_named(const struct result *result, const char *name)
{
    EACH(row, result->rows) {
        if (name && same_text(row->key.mitigation, name))
            return row;
    }
    return NULL;
}

static const char *cost_in_words(const struct row *row, const struct row *stock)
{
    const char *cost = textf("%s, at %s %s", row->key.mitigation,
                             interval_text(row->figures[QUOTED], false), unit_of_row(row));

    if (!stock)
        return cost;
    struct interval own = row->figures[QUOTED], other = stock->figures[QUOTED];
    if (own.high >= other.low && own.low <= other.high)
        return textf("%s, which cannot be told from the cost of %s", cost, stock->key.mitigation);
    return textf("%s, which is %.0f%% %s %s", cost, fabs(100 * (own.value / other.value - 1)),
                 own.value < other.value ? "below" : "above", stock->key.mitigation);
}

static const char *conclusion(const struct result *result)
{
    const struct tuning *tuning = tuning_of(result);
    const struct row *cheapest = row_named(result, tuning->cheapest),
                     *with_margin = row_named(result, tuning->cheapest_with_margin),
                     *stock = row_named(result, tuning->stock);
    const char *does =
        tuning->probe == PROBE_RETURNS ? "fills the return stack" : "clears the branch history";
    const char *second = "";

    if (!cheapest)
        return textf("No candidate %s on this CPU.", does);
    if (stock && with_margin && with_margin != cheapest)
        second = textf(" The cheapest with the margin of %s is %s.", tuning->stock,
                       cost_in_words(with_margin, stock));
    else if (stock && !with_margin)
        second = textf(" No candidate has the margin of %s.", tuning->stock);
    return textf("The cheapest that %s is %s.%s " EFFECT_LIMIT, does,
                 cost_in_words(cheapest, stock), second);
}

static void build(struct document *document, const struct result *result)
{
    const struct tuning *tuning = tuning_of(result);
    struct table *table = add_table(document, NULL);
    size_t timed = 0;

    add_size_facts(document, &tuning->sizes);
    EACH(candidate, tuning->candidates) {
        if (isfinite(candidate->cost.value))
            timed++;
    }
    ADD_FACT(document, "Search", "of %.0f candidates, %zu were probed and %zu timed",
             tuning->searched, tuning->candidates.count, timed);
    EACH(row, result->rows) {
        bool is_cheapest = same_text(row->key.mitigation, tuning->cheapest);
        bool has_margin = same_text(row->key.mitigation, tuning->cheapest_with_margin);
        if (row_is_baseline(row))
            continue;
        table->title =
            textf("Added to each %s (%s)", event_name(&row->key), key_subject(&row->key));
        struct line *line = add_quoted_line(table, row, "sequence", row->key.mitigation);
        if (!line)
            continue;
        annotate(line, is_cheapest ? "the cheapest that has the effect" : NULL);
        annotate(line, has_margin
                           ? textf("the cheapest with the margin of %s", or_else(tuning->stock, ""))
                           : NULL);
        annotate(line, is_cheapest || has_margin ? NULL : "Linux's own");
    }
    add_cost_notes(document);
    document->conclusion = conclusion(result);
}

VIEW(tune, &tune_kind, "exitbench: the cheapest sequence that still has its effect", FIELDS, build,
     .draw = chart_search);
