/* `list` and `doctor`: what this host can run, and what would distort its figures. */
#include "bench/measure/records/diagnosis.h"
#include "bench/report/view.h"

static void add_explained(struct document *document, struct table *table, const struct row *row)
{
    const char *text = or_else(listed_row_of(row)->summary, "");
    const char *label = row->status == ROW_FAILED ? "FAILED" : "UNAVAILABLE";

    if (row->reason)
        text = textf("%s. %s: %s", text, label, row->reason);
    note_key(document, &row->key, row->note);
    EACH_AT(step_at, step, row->steps) {
        text = textf("%s%s %s", text, step_at ? "," : ". Steps:", or_else(step->name, ""));
    }
    if (not_modelled(row))
        text = textf("%s. %s", text, not_modelled(row));
    set_prose(add_line(table, "mitigation", row->key.mitigation), "what it is", text);
}

static const char *kind_of_exit(const struct result *result, const struct row *row)
{
    if (row->status == ROW_FAILED)
        return "FAILED";
    if (row->status != ROW_OK)
        return result->host.kvm_unavailable ? "need KVM" : "cannot run";
    if (key_is_without_vm(&row->key))
        return "need no VM";
    return row->key.reach == REACH_KERNEL_EXIT ? "stay in KVM" : "reach the VMM";
}

/* Exits are many, so they are listed by name. docs/exits.md says what each is. */
static void build_list(struct document *document, const struct result *result)
{
    static const char *const kinds[] = {"reach the VMM", "stay in KVM", "need no VM",
                                        "cannot run",    "need KVM",    "FAILED"};
    struct table *mitigations = add_table(document, "Mitigations that run here");
    struct table *exits = add_table(document, "Exits; `help NAME` says what each one is");
    struct table *others = add_table(document, "Mitigations that cannot run here");
    SCOPED(groups) kinds_of_exit = {0};
    size_t usable_exits = 0, usable_mitigations = 0;

    EACH(row, result->rows) {
        if (row->status == ROW_OK && row->key.exit)
            usable_exits++;
        else if (row->status == ROW_OK)
            usable_mitigations++;
        if (row->key.exit)
            groups_add(&kinds_of_exit, kind_of_exit(result, row), (void *)row->key.exit);
        else
            add_explained(document, row->status == ROW_OK ? mitigations : others, row);
    }
    for (size_t i = 0; i < COUNT(kinds); i++) {
        const struct group *kind = groups_find(&kinds_of_exit, kinds[i]);
        if (kind)
            set_prose(add_line(exits, "exits that", kind->name), "names",
                      texts_join(&(struct texts){(const char **)kind->items, kind->count}, ", "));
    }
    exits->footer = "With --format=csv, list also says why an exit cannot run.";
    document->conclusion = textf("%zu exits and %zu kinds of mitigation can run here.",
                                 usable_exits, usable_mitigations);
}

static void add_self_test(struct document *document, const struct self_checks *checks)
{
    SCOPED(groups) groups = {0};
    SCOPED(texts) sources = {0};

    EACH(check, *checks) {
        groups_add(&groups, or_else(check->group, ""), check);
    }
    EACH(group, groups) {
        struct table *table = add_detail(document, textf("Self-test: %s", group->name));
        EACH_OF(struct self_check, check, group) {
            struct line *line = add_line(table, "check", check->name);
            const char *detail = check->detail;
            if (check->published) {
                remark(&detail, "published: %s", check->published);
                texts_add_once(&sources, or_else(check->source, ""));
            }
            set_text(line, "outcome", outcome_names[check->outcome]);
            set_figure(line, "cycles", interval_text(check->cycles, false));
            set_figure(line, "direct", value_text(check->direct.value));
            set_prose(line, "remarks", detail);
        }
    }
    if (groups.count)
        ADD_NOTE(document, "Published figures for this CPU: %s.",
                 or_else(texts_join(&sources, "; "), "none are known"));
}

static const char *next_options(const struct result *result)
{
    if (result->host.kvm_unavailable)
        return "--exit=syscall";
    EACH(ability, diagnosis_of(result)->measurable) {
        if (same_text(ability->what, "ibpb") && !ability->possible)
            return "--mitigation=bhb-long,bhb-short";
    }
    return "--mitigation=ibpb,bhb-long";
}

static void build_doctor(struct document *document, const struct result *result)
{
    const struct diagnosis *diagnosis = diagnosis_of(result);
    struct table *table = add_table(document, "What can be measured here");

    EACH(ability, diagnosis->measurable) {
        struct line *line = add_line(table, "what", ability->what);
        set_text(line, "possible", ability->possible ? "yes" : "no");
        set_prose(line, "remarks", ability->detail);
    }
    add_self_test(document, &diagnosis->self_test);
    table = add_table(document, "What bears on a result");
    EACH(concern, diagnosis->concerns) {
        if (!concern->serious)
            set_prose(add_line(table, "check", concern->check), "what it does", concern->detail);
    }
    table = add_detail(document, "Vulnerability files");
    EACH(file, result->host.vulnerabilities) {
        set_prose(add_line(table, "name", file.name), "state", file.value);
    }
    document->conclusion =
        result->warnings.count
            ? "Every measurement on this host will carry the warnings that are shown here."
            : "Nothing was found that would make a result wrong.";
    if (!diagnosis->self_test.count)
        document->listing = textf("To try next: %s %s", own_command(), next_options(result));
    else
        document->listing = diagnosis->block;
    if (diagnosis->block)
        ADD_NOTICE(document, "To send us this result, paste the block below into an issue. It "
                             "holds nothing that names you or this machine.");
    EACH(check, diagnosis->self_test) {
        if (check->outcome == OUTCOME_FAIL)
            ADD_NOTICE(document, "FAIL: %s: %s: %s.", or_else(check->group, ""),
                       or_else(check->name, ""), or_else(check->detail, "its figure is off"));
    }
    ADD_NOTE(document, "exitbench reads these settings and never changes them. KVM's parameters "
                       "are in the JSON and HTML forms.");
}

static void add_tests(struct test_points *points, const struct result *result)
{
    EACH(check, diagnosis_of(result)->self_test) {
        add_test(points, textf("%s: %s", or_else(check->group, ""), or_else(check->name, "")),
                 check->outcome, check->detail);
    }
}

VIEW(list, &list_kind, "exitbench: exits and mitigations on this host",
     "exit mitigation reach status summary note reason", build_list);
VIEW(doctor, &doctor_kind, "exitbench: host state", "check serious detail", build_doctor,
     .add_tests = add_tests);
