/* `list` and `doctor`: what this host can run, and what would distort its figures. */
#include "bench/report/view.h"
#include "bench/result/checks.h"

static const struct column list_columns[] = {
    TEXT("exit", NULL),    TEXT("mitigation", NULL), TEXT("reaches", NULL), TEXT("status", NULL),
    TEXT("summary", NULL), TEXT("note", NULL),       TEXT("reason", NULL),  {0},
};

static void add_explained(struct document *document, struct table *table, const struct row *row)
{
    const char *text = or_else(row->summary, "");
    const char *label = row->status == ROW_FAILED ? "FAILED" : "UNAVAILABLE";

    if (row->reason)
        text = intern("%s. %s: %s", text, label, row->reason);
    note_row(document, &(struct row){.key = row->key, .note = row->note});
    EACH(step, row->steps) {
        text = intern("%s%s %s", text, step_at ? "," : ". Steps:", or_else(step->name, ""));
    }
    if (not_modelled(row))
        text = intern("%s. %s", text, not_modelled(row));
    SET_TEXT(add_line(table, &row_schema, row, NULL), "summary", "%s", text);
}

static const char *kind_of_exit(const struct result *result, const struct row *row)
{
    if (row->status == ROW_FAILED)
        return "FAILED";
    if (row->status != ROW_OK)
        return result->host.kvm_unavailable ? "need KVM" : "cannot run";
    if (key_is_without_vm(&row->key))
        return "need no VM";
    return same_text(row->reaches, "userspace") ? "reach the VMM" : "stay in KVM";
}

/* Exits are many, so they are listed by name. docs/exits.md says what each is. */
static void build_list(struct document *document, const struct result *result)
{
    static const struct column exit_columns[] = {
        TEXT("name", "exits that"), PROSE("names", "names"), {0}};
    static const struct column mitigation_columns[] = {
        TEXT("mitigation", "mitigation"), PROSE("summary", "what it is"), {0}};
    struct table *mitigations = add_table(document, mitigation_columns, NULL);
    struct table *exits = add_table(document, exit_columns, NULL);
    SCOPED_GROUPS struct groups kinds_of_exit = {0};
    size_t usable[2] = {0, 0};

    EACH(row, result->rows) {
        usable[row->key.exit != NULL] += row->status == ROW_OK;
        if (row->key.exit)
            groups_add(&kinds_of_exit, kind_of_exit(result, row), (void *)row->key.exit);
        else
            add_explained(document, mitigations, row);
    }
    EACH(kind, kinds_of_exit) {
        SET_TEXT(add_line(exits, NULL, NULL, kind->name), "names", "%s",
                 texts_join(&(struct texts){(const char **)kind->items, kind->count}, ", "));
    }
    exits->footer = "With --format=csv, list also says what each exit is, and why any cannot run";
    document->conclusion =
        intern("%zu exits and %zu kinds of mitigation can run here.", usable[1], usable[0]);
}

static const struct column doctor_columns[] = {TEXT("check", "check"),
                                               TEXT("serious", NULL),
                                               PROSE("detail", "what it does to a result"),
                                               {0}};

static void add_self_test(struct document *document, const struct self_checks *checks)
{
    static const struct column columns[] = {
        TEXT("name", "check"),        TEXT("outcome", "outcome"),
        INTERVAL("cycles", "cycles"), SIGNED_VALUE("direct", "direct"),
        PROSE("detail", "remarks"),   {0}};
    SCOPED_GROUPS struct groups groups = {0};
    SCOPED struct texts sources = {0};

    EACH(check, *checks) {
        groups_add(&groups, or_else(check->group, ""), check);
    }
    EACH(group, groups) {
        struct table *table = add_table(document, columns, intern("Self-test: %s", group->name));
        EACH_OF(struct self_check, check, group) {
            struct self_check shown = *check;
            if (check->published) {
                remark(&shown.detail, "published: %s", check->published);
                texts_add_once(&sources, or_else(check->source, ""));
            }
            add_line(table, &self_check_schema, &shown, NULL);
        }
    }
    if (groups.count)
        ADD_NOTE(document,
                 "This is exitbench %s. Paste the whole of this into a bug report. Published "
                 "figures for this CPU: %s.",
                 or_else(document->result->tool_version, ""),
                 or_else(texts_join(&sources, "; "), "none are known"));
}

static void build_doctor(struct document *document, const struct result *result)
{
    static const struct column abilities[] = {
        TEXT("what", "what"), TEXT("possible", "possible"), PROSE("detail", "remarks"), {0}};
    static const struct column files[] = {TEXT("name", "name"), PROSE("state", "state"), {0}};
    const struct diagnosis *diagnosis = result->diagnosis;
    struct table *table = add_optional_table(document, abilities, "What can be measured here");

    EACH(ability, diagnosis->measurable) {
        add_line(table, &ability_schema, ability, NULL);
    }
    add_self_test(document, &diagnosis->self_test);
    table = add_optional_table(document, doctor_columns, "Sources of noise");
    EACH(concern, diagnosis->concerns) {
        if (!concern->serious)
            add_line(table, &concern_schema, concern, NULL);
    }
    table = add_table(document, files, "Vulnerability files");
    EACH(file, result->host.vulnerabilities) {
        SET_TEXT(add_line(table, NULL, NULL, file.name), "state", "%s", file.value);
    }
    document->conclusion =
        "Some things would distort a result here, and they are named in this report.";
    if (!diagnosis->concerns.count && result->functional_only != FLAG_YES)
        document->conclusion = "Nothing was found that would distort a result.";
    ADD_NOTE(document, "exitbench reads these settings and never changes them. KVM's "
                       "parameters are in the JSON and HTML forms.");
}

VIEW(list, KIND_LIST, "exitbench: exits and mitigations on this host", list_columns, build_list);
VIEW(doctor, KIND_DOCTOR, "exitbench: host state", doctor_columns, build_doctor);
