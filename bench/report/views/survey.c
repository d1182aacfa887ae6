/* `list` and `doctor`. */
#include <stdlib.h>

#include "bench/report/view.h"
#include "host-vmm/base/list.h"

static const struct column list_columns[] = {
    TEXT("exit", NULL),    TEXT("mitigation", NULL), TEXT("reaches", NULL), TEXT("status", NULL),
    TEXT("summary", NULL), TEXT("note", NULL),       TEXT("reason", NULL),  {0},
};

static json_t *explained(const json_t *rows, const char *key)
{
    json_t *shown = json_array();
    FOR_EACH(row, rows) {
        if (!get_field(row, key))
            continue;
        json_t *copy = json_copy(row);
        const char *annotation = get_text(row, row_is_ok(row) ? "note" : "reason");
        if (annotation[0])
            SET_TEXT(copy, "summary", "%s. %s: %s", get_text(row, "summary"),
                     row_is_ok(row)                     ? "Note"
                     : text_is(row, "status", "failed") ? "FAILED"
                                                        : "UNAVAILABLE",
                     annotation);
        FOR_EACH(step, get_field(row, "steps")) {
            SET_TEXT(copy, "summary", "%s%s %s", get_text(copy, "summary"),
                     step_index ? "," : ". Steps:", get_text(step, "name"));
        }
        if (not_modelled(row))
            SET_TEXT(copy, "summary", "%s. %s", get_text(copy, "summary"), not_modelled(row));
        json_array_append_new(shown, copy);
    }
    return shown;
}

static void build_list(struct document *document)
{
    static const struct column exits[] = {
        TEXT("exit", "exit"), TEXT("reaches", "reaches"), PROSE("summary", "what it is"), {0}};
    static const struct column mitigations[] = {
        TEXT("mitigation", "mitigation"), PROSE("summary", "what it is"), {0}};
    json_t *rows = json_array();
    struct texts need_kvm = {0};

    FOR_EACH(row, record_rows(document->record)) {
        bool lacks_kvm = get_field(document->record, "host.kvm_unavailable") && !row_is_ok(row);
        if (lacks_kvm && get_field(row, "exit"))
            PUSH(need_kvm, get_text(row, "exit"));
        else
            json_array_append(rows, row);
    }
    struct table *table = document_add_table(document, NULL, exits, explained(rows, "exit"));
    if (need_kvm.count)
        table->footer = intern("UNAVAILABLE without KVM: %s", texts_join(&need_kvm, ", "));
    free(need_kvm.items);
    json_decref(rows);
    document_add_table(document, NULL, mitigations,
                       explained(record_rows(document->record), "mitigation"));
}

static const struct column doctor_columns[] = {TEXT("check", "check"),
                                               TEXT("serious", NULL),
                                               PROSE("detail", "what it does to a result"),
                                               {0}};

static void add_settings(struct document *document, const char *title, const char *path)
{
    static const struct column pairs[] = {TEXT("name", "name"), PROSE("state", "state"), {0}};
    json_t *rows = json_array(), *value;
    const char *name;
    json_object_foreach(get_field(document->record, path), name, value) {
        json_array_append_new(rows, json_pack("{ss sO}", "name", name, "state", value));
    }
    document_add_table(document, json_string(title), pairs, rows);
}

static void add_self_test(struct document *document)
{
    static const struct column columns[] = {
        TEXT("name", "check"),        TEXT("outcome", "outcome"),
        INTERVAL("cycles", "cycles"), SIGNED_VALUE("direct", "direct"),
        PROSE("remark", "remarks"),   {0}};
    json_t *groups = rows_grouped(get_field(document->record, "self_test"), "group"), *group;
    struct texts sources = {0};
    const char *name;

    json_object_foreach(groups, name, group) {
        json_t *rows = json_array();
        FOR_EACH(check, group) {
            json_t *row = json_copy(check);
            const char *text = or_else(get_text(check, "detail"), NULL);
            if (get_field(check, "published")) {
                remark(&text, "published: %s", get_text(check, "published"));
                texts_add_once(&sources, get_text(check, "source"));
            }
            if (text)
                SET_TEXT(row, "remark", "%s", text);
            json_array_append_new(rows, row);
        }
        document_add_table(document, new_text("Self-test: %s", name), columns, rows);
    }
    if (json_object_size(groups))
        ADD_TEXT(document->notes,
                 "This is exitbench %s. Paste the whole of this into a bug report. Published "
                 "figures for this CPU: %s.",
                 get_text(document->record, "tool_version"),
                 or_else(texts_join(&sources, "; "), "none are known"));
    free(sources.items);
    json_decref(groups);
}

static void build_doctor(struct document *document)
{
    static const struct column abilities[] = {
        TEXT("what", "what"), TEXT("possible", "possible"), PROSE("detail", "remarks"), {0}};
    json_t *minor = json_array(), *measurable = get_field(document->record, "measurable");

    if (measurable)
        document_add_table(document, json_string("What can be measured here"), abilities,
                           json_incref(measurable));
    add_self_test(document);
    FOR_EACH(row, record_rows(document->record)) {
        if (!get_flag(row, "serious"))
            json_array_append(minor, row);
    }
    if (json_array_size(minor))
        document_add_table(document, json_string("Sources of noise"), doctor_columns,
                           json_incref(minor));
    json_decref(minor);
    add_settings(document, "Vulnerability files", "host.vulnerabilities");
    if (!json_array_size(record_rows(document->record)) &&
        !get_flag(document->record, "functional_only"))
        ADD_TEXT(document->notes, "Nothing was found that would distort a result.");
    ADD_TEXT(document->notes, "exitbench reads these settings and never changes them. KVM's "
                              "parameters are in the JSON and HTML forms.");
}

VIEW(list, "list", "exitbench: exits and mitigations on this host", list_columns, build_list);
VIEW(doctor, "doctor", "exitbench: host state", doctor_columns, build_doctor);
