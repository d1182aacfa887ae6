/* `estimate`. */
#include "bench/report/views/costs.h"

static const struct column columns[] = {
    TEXT("name", "row"),
    TEXT("exit", NULL),
    TEXT("mitigation", NULL),
    TEXT("status", NULL),
    SIGNED_VALUE("cost", "cycles/exit"),
    INTERVAL("share", "% of a core"),
    VALUE("peak_share", "at peak"),
    VERDICT("verdict", "verdict"),
    TEXT("upper_bound", NULL),
    TEXT("unverified", NULL),
    TEXT("reason", NULL),
    TEXT("note", NULL),
    {0},
};

static void build(struct document *document)
{
    const json_t *record = document->record;
    bool bound = get_flag(record, "upper_bound");
    SET_TEXT(document->facts, "Rate", "%.0f %s a second", get_number(record, "exit_rate"),
             bound ? "exits of all kinds" : "userspace exits");
    if (get_field(record, "peak_exit_rate"))
        SET_TEXT(document->facts, "Peak", "%.0f a second", get_number(record, "peak_exit_rate"));
    document_add_table(
        document,
        json_string(bound ? "Upper bound on each mitigation's share" : "Each mitigation's share"),
        columns, named_rows(record_rows(record)));
    FOR_EACH(assumption, get_field(record, "assumptions")) {
        ADD_TEXT(document->notes, "%s", as_text(assumption));
    }
    note_rows(document);
}

VIEW(estimate, "estimate", "exitbench: share of a core at a given exit rate", columns + 1, build);
