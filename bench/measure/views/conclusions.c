/* The sentences that sum a table of costs up. */
#include "bench/measure/views/costs.h"
#include "bench/measure/views/effects.h"
#include "bench/result/kernel.h"

/* As in "at least 258 core cycles (82 ns)". */
static const char *amount_of(const struct row *row, bool with_interval)
{
    static const char *const hedges[] = {
        [BASIS_AT_LEAST] = "at least ", [BASIS_ESTIMATE] = "an estimated "};
    const char *figure = interval_text(row->figures[QUOTED], false),
               *time = value_text(row->figures[QUOTED_NS].value);
    int length = (int)(with_interval ? strlen(figure) : strcspn(figure, " "));

    return textf("%s%.*s %s%s", or_else(hedges[row->quoted.basis], ""), length, figure,
                 unit_of_row(row), time[0] ? textf(" (%s ns)", time) : "");
}

static const char *state_clause(const struct row *row)
{
    return state_in_words(row) ? textf(", %s", state_in_words(row)) : "";
}

static const char *what_it_adds(const struct row *row)
{
    const char *name = marked_name(row, row->key.mitigation);

    if (row->test.verdict == VERDICT_INDISTINGUISHABLE ||
        (row->figures[QUOTED].low <= 0 && row->figures[QUOTED].high >= 0))
        return textf("%s adds nothing that can be seen", name);
    return textf("%s adds %s", name, amount_of(row, false));
}

static const char *set_against(const struct row *dearer, const struct row *cheaper)
{
    struct interval gap = interval_difference(dearer->figures[QUOTED], cheaper->figures[QUOTED]);
    double saved = 100 * gap.value / dearer->figures[QUOTED].value;

    if (!(cheaper->figures[QUOTED].low > 0) || quoted_on_top(dearer) != quoted_on_top(cheaper) ||
        !same_state(dearer, cheaper))
        return what_it_adds(cheaper);
    if (gap.low <= 0)
        return textf("%s cannot be told from it", marked_name(cheaper, cheaper->key.mitigation));
    if (MOST(dearer->quoted.basis, cheaper->quoted.basis) > BASIS_MEASURED)
        return textf("%s, which is about %.0f%% less", what_it_adds(cheaper), fmin(saved, 99));
    return textf("%s, which is %.*f%% less", what_it_adds(cheaper),
                 saved < 10 || saved > 99 ? 1 : 0, saved);
}

/* Among many rows, those are the two that the choice is between. */
static void keep_barrier_and_clear(struct rows *priced)
{
    struct row *barrier = NULL, *clear = NULL;

    EACH(row, *priced) {
        enum kernel_action action = action_of_mitigation(row->key.mitigation);
        if (action == RUNS_IBPB)
            barrier = row;
        if (action == RUNS_BHB_LONG && barrier && !clear)
            clear = row;
    }
    if (!clear)
        return;
    priced->items[0] = barrier;
    priced->items[1] = clear;
}

/* Linux's own sequence for the same predictor, or the baseline that the user named. */
static const char *against_linux(const struct result *result, const struct row *own)
{
    const char *stock[] = {
        result->baseline, own->finding.probe == PROBE_RETURNS ? "rsb-fill" : NULL,
        "bhb-long",       "bhb-long-nofence",
        "bhb-short",      "rsb-fill",
        "rsb-one"};

    for (size_t i = 0; i < COUNT(stock); i++) {
        const struct row *other = stock[i] ? result_sibling(result, own, stock[i]) : NULL;
        if (!other || other == own || !quotes_cost(other) || !same_state(own, other) ||
            !(other->figures[QUOTED].low > 0))
            continue;
        struct interval gap = interval_difference(own->figures[QUOTED], other->figures[QUOTED]);
        const char *name =
            textf("%s%s", action_of_mitigation(stock[i]) ? "Linux's " : "", stock[i]);
        if (!(gap.low > 0 || gap.high < 0))
            return textf(" That cannot be told from %s.", name);
        return textf(" That is %s%.0f%% %s than %s.",
                     own->quoted.basis > BASIS_MEASURED ? "about " : "",
                     fabs(100 * gap.value / other->figures[QUOTED].value),
                     gap.value > 0 ? "more" : "less", name);
    }
    return " To set it against Linux's own clear, add bhb-long to --mitigation.";
}

void conclude_with_costs(struct document *document, const struct group *rows)
{
    SCOPED(rows) priced = {0};
    const struct row *whole = NULL, *own = NULL;

    if (document->conclusion)
        return;
    EACH_OF(struct row, row, rows) {
        if (quotes_cost(row))
            PUSH(priced, row);
        else if (row->quoted.unit)
            whole = row;
        /* Only a row of the user's own code keeps its bytes. */
        if (!own && quotes_cost(row) && row->code.bytes)
            own = row;
    }
    if (whole && same_text(whole->key.workload, COMMAND_WORKLOAD))
        document->conclusion =
            textf("The command takes %s ms.", value_text(whole->figures[QUOTED_NS].value / 1e6));
    else if (!priced.count && whole)
        document->conclusion = textf(
            "With %s, each %s (%s) takes %s%s%s.",
            row_is_baseline(whole) ? "nothing added" : marked_name(whole, whole->key.mitigation),
            event_name(&whole->key), rows->name, amount_of(whole, true), state_clause(whole),
            whole->on_top_of ? ", the kernel's barrier included" : "");
    if (!priced.count || document->result->functional_only == FLAG_YES)
        return;
    keep_barrier_and_clear(&priced);
    const struct row *first = own ? own : priced.items[0];
    const char *second =
        priced.count > 1 && !own ? textf("; %s", set_against(first, priced.items[1])) : "";
    const char *plain =
        whole && same_state(whole, first) ? value_text(whole->figures[QUOTED_NS].value) : "";
    document->conclusion =
        textf("%s to a %s%s%s%s%s.%s%s", what_it_adds(first), event_name(&first->key),
              plain[0] && !whole->on_top_of ? textf(" of %s ns", plain) : "", state_clause(first),
              quoted_on_top(first) ? ", " ON_TOP : "", second,
              own ? against_linux(document->result, own) : "", effects_in_words(rows));
}

void conclude_with_verdicts(struct document *document)
{
    SCOPED(texts) slower = {0};

    if (document->conclusion)
        return;
    EACH(row, document->result->rows) {
        if (row->test.verdict == VERDICT_SLOWER)
            texts_add_once(&slower, marked_name(row, row->key.mitigation));
    }
    if (document->result->functional_only == FLAG_YES)
        document->conclusion = "This run was emulated, so it shows only that the code ran.";
    else if (slower.count)
        document->conclusion = textf("A cost was shown for %s.", names_in_brief(&slower));
    else
        document->conclusion = "No cost was shown for any mitigation.";
}
