/* `report` on many results, and on another tool's runs. */
#include <string.h>

#include "bench/report/views/costs.h"
#include "host-vmm/base/text.h"

static const struct column columns[] = {
    TEXT("name", "row"),
    NUMBER("group", NULL),
    TEXT("workload", NULL),
    TEXT("exit", NULL),
    TEXT("mitigation", NULL),
    TEXT("site", NULL),
    TEXT("status", NULL),
    NUMBER("results", "n"),
    INTERVAL("cycles", "cycles"),
    SIGNED_INTERVAL("cost", "cost"),
    SIGNED_VALUE("direct", "direct"),
    SIGNED_VALUE("induced", "induced"),
    INTERVAL("rate", "rate"),
    TEXT("unit", "unit"),
    SIGNED_INTERVAL("rate_change", "change %"),
    TEXT("unverified", NULL),
    TEXT("reason", NULL),
    TEXT("note", NULL),
    CONTEXT,
    TEXT("route", NULL),
    TEXT("stands_for", NULL),
    NUMBER("boots", NULL),
    VALUE("vmm_cost", NULL),
    COST_WITHOUT_BARRIER,
    TEXT("options", NULL),
    TEXT("reach", NULL),
    {0},
};

static json_t *group_title(const json_t *traits, const json_t *groups)
{
    static const char *const parts[][2] = {{"cpu", ""},
                                           {"core_type", ""},
                                           {"microcode", "microcode "},
                                           {"kernel", "kernel "},
                                           {"boot_options", ""},
                                           {"backend", "back end "},
                                           {"vmscape", "VMSCAPE "},
                                           {"spec_ctrl", "guest SPEC_CTRL "},
                                           {"source", "from "},
                                           {"kind", ""}};
    char text[1024] = "";
    for (size_t i = 0; i < COUNT(parts); i++)
        if (get_field(traits, parts[i][0]) && !text_is(traits, parts[i][0], "measure"))
            APPEND(text, ", ", "%s%s", parts[i][1], get_text(traits, parts[i][0]));
    if (!text_is(traits, "mitigations", get_text(json_array_get(groups, 0), "mitigations")) &&
        text_is(traits, "kernel", get_text(json_array_get(groups, 0), "kernel")) &&
        get_field(traits, "mitigations"))
        APPEND(text, ", ", "other vulnerability states than group 1");
    return new_text("Group %.0f, n = %.0f: %s", get_number(traits, "group"),
                    get_number(traits, "results"), text);
}

/* Rows of one name that ran different things stand apart, so each says what it ran. */
static void say_variant(json_t *row)
{
    const char *variant = NULL;
    if (get_field(row, "stands_for"))
        remark(&variant, "%s", get_text(row, "stands_for"));
    if (get_field(row, "options"))
        remark(&variant, "%s", get_text(row, "options"));
    if (get_field(row, "route"))
        remark(&variant, "%s route", get_text(row, "route"));
    if (get_field(row, "code.sha256"))
        remark(&variant, "code %.8s", get_text(row, "code.sha256"));
    if (text_is(row, "state", "shared"))
        remark(&variant, "core not alone");
    if (variant)
        annotate(row, variant);
}

static void add_group(struct document *document, const json_t *traits, const json_t *members)
{
    static const struct column outlier_columns[] = {TEXT("name", "row"),
                                                    NUMBER("value", "its figure"),
                                                    NUMBER("typical", "typical"),
                                                    PROSE("file", "file"),
                                                    {0}};
    json_t *shown = cost_rows(members), *rows = named_rows(shown), *outliers = json_array();
    json_t *title = group_title(traits, get_field(document->record, "groups"));
    add_table_of_ok(document, title, columns, rows)->chart = &cost_chart;
    add_table_without_barrier(document, members);
    FOR_EACH(row, rows) {
        say_variant(row);
        FOR_EACH(outlier, get_field(row, "outliers")) {
            json_t *line = json_pack("{sO}", "name", get_field(row, "name"));
            json_object_update(line, outlier);
            json_object_set(line, "typical",
                            get_field(get_field(row, get_text(row, "metric")), "value"));
            json_array_append_new(outliers, line);
        }
    }
    add_side_table(document, outliers, outlier_columns,
                   new_text("Outliers in group %.0f", get_number(traits, "group")));
    json_decref(outliers);
    json_decref(shown);
    json_decref(rows);
}

static const char *cores_text(const json_t *summary, const char *path)
{
    char buffer[CELL_SIZE];

    return intern("%s%s cores", get_flag(summary, "lower_bound") ? "at least " : "",
                  cell_text(summary, &(struct column)INTERVAL(path, ""), buffer));
}

static void add_cores_used(struct document *document, const char *title, const json_t *all)
{
    enum { MOST_SHOWN = 25 };
    static const struct column shown[] = {TEXT("name", "name"),
                                          TEXT("is_mitigated", "mitigated"),
                                          TEXT("qualifies", "qualifies"),
                                          VALUE("user_exits_per_second", "exits/s"),
                                          INTERVAL("cores", "cores"),
                                          VALUE("saving", "saving"),
                                          {0}};
    static const struct chart chart = {"cores", "Cores spent"};
    json_t *rows = json_array();

    for (size_t i = 0; i < LEAST(json_array_size(all), MOST_SHOWN); i++) {
        json_t *row = json_copy(json_array_get(all, i));
        const char *host = get_text(row, "host"), *slash = strrchr(host, '/');
        host = slash ? slash + 1 : host;
        int length =
            (int)(strlen(host) - (ends_with(host, ".watch.json") ? strlen(".watch.json") : 0));
        SET_TEXT(row, "name", "%.*s%s%s", length, host, get_field(row, "vm") ? ": " : "",
                 get_text(row, "vm"));
        if (get_field(row, "vm"))
            json_object_del(row, "qualifies");
        else
            set_flag(row, "is_mitigated", get_field(row, "mitigated") != NULL);
        if (get_field(row, "reason"))
            annotate(row, get_text(row, "reason"));
        json_array_append_new(rows, row);
    }
    struct table *table = document_add_table(document, json_string(title), shown, rows);
    table->chart = &chart;
    if (json_array_size(all) > MOST_SHOWN)
        table->footer =
            intern("and %zu more, which the JSON form has", json_array_size(all) - MOST_SHOWN);
}

static void add_summary(struct document *document, const json_t *summary)
{
    SET_TEXT(document->facts, "Hosts",
             "%.0f were watched: %.0f are mitigated, and %.0f qualify for a BHB clear",
             get_number(summary, "host_count"), get_number(summary, "mitigated"),
             get_number(summary, "qualifying"));
    SET_TEXT(document->facts, "Spent", "%s, on the kernel's barrier%s",
             cores_text(summary, "cores"),
             get_number(summary, "unpriced") > 0
                 ? intern("; %.0f hosts have no cost to go by", get_number(summary, "unpriced"))
                 : "");
    SET_TEXT(document->facts, "To save", "%s, by a BHB clear where it qualifies",
             cores_text(summary, "saving"));
    add_cores_used(document, "Hosts, the dearest first (estimates)", get_field(summary, "hosts"));
    if (get_field(summary, "dearest_vms"))
        add_cores_used(document, "The VMs that pay most (estimates)",
                       get_field(summary, "dearest_vms"));
}

static void build_fleet(struct document *document)
{
    if (get_field(document->record, "summary"))
        add_summary(document, get_field(document->record, "summary"));
    json_t *by_group = rows_grouped(record_rows(document->record), "group");
    FOR_EACH(traits, get_field(document->record, "groups")) {
        char number[CELL_SIZE];
        add_group(document, traits,
                  json_object_get(by_group, cell_text(traits, &columns[1], number)));
    }
    json_decref(by_group);
    document->one_scale = true;
    ADD_TEXT(document->notes, "Groups are never pooled. Intervals are 95%%, across the n results "
                              "of a row; a lone result keeps its own.");
    note_rows_without_vm(document);
    note_rows(document);
}

static void build_import(struct document *document)
{
    SET_TEXT(document->facts, "Source", "%s", get_text(document->record, "source"));
    FOR_EACH(row,
             document_add_table(document, NULL, columns, named_rows(record_rows(document->record)))
                 ->rows) {
        say_variant(row);
    }
    if (get_field(document->record, "lines_left_out"))
        ADD_TEXT(document->notes, "Lines that hold no result and were left out: %.0f.",
                 get_number(document->record, "lines_left_out"));
    ADD_TEXT(document->notes, "Intervals are 95%%, across the n runs in the file; one run has "
                              "none. The file does not say what host it came from.");
    note_rows(document);
}

VIEW(fleet, "fleet", "exitbench: many results, by CPU, microcode and kernel", columns + 1,
     build_fleet);
VIEW(import, "import", "exitbench: imported runs", columns + 2, build_import);
