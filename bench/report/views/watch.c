/* `watch`. */
#include "bench/report/views/costs.h"

static const struct column columns[] = {
    TEXT("vm", "VM"),         TEXT("source", NULL),
    TEXT("status", NULL),     NUMBER("pid", NULL),
    NUMBER("vcpus", "vCPUs"), INTERVAL("user_exits_per_second", "exits/s"),
    NUMBER("peak", "peak"),   NUMBER("user_exits", "counted"),
    NUMBER("seconds", NULL),  TEXT("note", NULL),
    TEXT("reason", NULL),     {0},
};

static const struct chart rate_chart = {"user_exits_per_second", "Userspace exits a second"};

static void say_reasons(json_t *row)
{
    const char *name, *text = NULL;
    json_t *reason;

    json_object_foreach(get_field(row, "reasons"), name, reason) {
        text = intern("%s%s%s %.0f%%", or_else(text, ""), text ? ", " : "", name,
                      100 * get_number(reason, "user_exits") / get_number(row, "user_exits"));
    }
    if (text)
        annotate(row, text);
}

static void build(struct document *document)
{
    const json_t *record = document->record;
    const char *sources = NULL;
    json_t *rows = json_array();

    FOR_EACH(source, get_field(record, "sources")) {
        remark(&sources, "%s", as_text(source));
    }
    SET_TEXT(document->facts, "Source", "%s, for %.1f s", or_else(sources, ""),
             get_number(record, "method.seconds"));
    FOR_EACH(vm, record_rows(record)) {
        json_t *row = json_copy(vm);
        json_object_set(row, "name", get_field(row, "vm"));
        say_reasons(row);
        if (get_field(row, "note") || get_field(row, "reason"))
            annotate(row, or_else(get_text(row, "reason"), get_text(row, "note")));
        json_array_append_new(rows, row);
    }
    document_add_table(document, json_string("Exits to userspace"), columns, rows)->chart =
        &rate_chart;
    ADD_TEXT(document->notes, "%s",
             json_array_size(rows)
                 ? "The counts are KVM's own. An interval is 95%, across the samples of a rate. "
                   "The estimate command turns a saved watch into cores."
                 : "No VM was running.");
}

VIEW(watch, "watch", "exitbench: running VMs", columns, build);
