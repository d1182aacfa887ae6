/* `estimate`. */
#include <stdlib.h>

#include "bench/report/views/costs.h"
#include "host-vmm/base/list.h"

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
    CONTEXT,
    TEXT("host", NULL),
    TEXT("vm", NULL),
    VALUE("user_exits_per_second", NULL),
    VALUE("cores", NULL),
    VALUE("cores_if_shared", NULL),
    VALUE("saving", NULL),
    TEXT("cost_from", NULL),
    TEXT("lower_bound", NULL),
    TEXT("exceeds_vcpus", NULL),
    TEXT("rough", NULL),
    {0},
};

static const struct column in_cores[] = {
    TEXT("name", "row"),
    INTERVAL("cores", NULL),
    VALUE("user_exits_per_second", "exits/s"),
    INTERVAL("cores", "cores"),
    VALUE("cores_if_shared", "if SMT is busy"),
    INTERVAL("saving", "saving"),
    {0},
};

enum { MOST_HOSTS_DRAWN = 20 };

static const struct chart cores_chart = {"cores", "Cores"};

static json_t *marked(json_t *rows)
{
    FOR_EACH(row, rows) {
        if (get_flag(row, "lower_bound"))
            annotate(row, "a lower bound");
        if (get_flag(row, "rough"))
            annotate(row, "rough: from a cost with no VM");
        if (get_flag(row, "exceeds_vcpus"))
            annotate(row, "more than its vCPUs could spend");
    }
    return rows;
}

/* The rows that have a figure, each named by its mitigation after the field called by. */
static void add_cores_table(struct document *document, const char *title, const json_t *rows,
                            const char *by)
{
    json_t *shown = json_array();

    FOR_EACH(row, rows) {
        json_t *copy = json_copy(row);
        SET_TEXT(copy, "name", "%s%s%s", get_text(row, by), get_field(row, by) ? " " : "",
                 get_text(row, "mitigation"));
        if (get_field(row, "cores"))
            json_array_append(shown, copy);
        json_decref(copy);
    }
    document_add_table(document, new_text("%s", title), in_cores, marked(shown))->chart =
        &cores_chart;
}

static void add_by_host(struct document *document, const json_t *record)
{
    json_t *by_host = rows_grouped(record_rows(record), "host"), *rows;
    const char *host;

    add_cores_table(document, "All VMs together", get_field(record, "total"), "");
    if (json_object_size(by_host) > 1)
        add_cores_table(document, "Each host", get_field(record, "hosts"), "host");
    json_object_foreach(by_host, host, rows) {
        add_cores_table(document, intern("Each VM%s%s", host[0] ? " of " : "", host), rows, "vm");
        if (json_object_size(by_host) > MOST_HOSTS_DRAWN)
            document->tables[document->table_count - 1].chart = NULL;
    }
    json_decref(by_host);
    document->one_scale = true;
}

static void note_sources(struct document *document, const json_t *rows)
{
    json_t *by_source = rows_grouped(rows, "cost_from"), *group;
    const char *source;

    json_object_foreach(by_source, source, group) {
        struct texts names = {0};
        FOR_EACH(row, group) {
            texts_add_once(&names, get_text(row, "mitigation"));
        }
        if (source[0])
            ADD_TEXT(document->notes, "%s: %s.", texts_join(&names, ", "), source);
        free(names.items);
    }
    json_decref(by_source);
}

static void build(struct document *document)
{
    const json_t *record = document->record;
    bool bound = get_flag(record, "upper_bound");
    bool has_more = false;

    SET_TEXT(document->facts, "Rate", "%.0f %s a second", get_number(record, "exit_rate"),
             bound ? "exits of all kinds" : "userspace exits");
    if (get_field(record, "peak_exit_rate"))
        SET_TEXT(document->facts, "Peak", "%.0f a second", get_number(record, "peak_exit_rate"));
    if (get_field(record, "baseline"))
        SET_TEXT(document->facts, "Saving", "in cores, against %s", get_text(record, "baseline"));
    if (get_field(record, "total")) {
        add_by_host(document, record);
    } else {
        document_add_table(document,
                           json_string(bound ? "Upper bound on each mitigation's share"
                                             : "Each mitigation's share"),
                           columns, marked(named_rows(record_rows(record))));
        FOR_EACH(row, record_rows(record)) {
            has_more |= get_field(row, "saving") || get_field(row, "cores_if_shared");
        }
    }
    if (has_more)
        add_cores_table(document, "In cores", record_rows(record), "exit");
    note_sources(document, record_rows(record));
    FOR_EACH(assumption, get_field(record, "assumptions")) {
        ADD_TEXT(document->notes, "%s", as_text(assumption));
    }
    note_rows(document);
}

VIEW(estimate, "estimate", "exitbench: share of a core at a given exit rate", columns + 1, build);
