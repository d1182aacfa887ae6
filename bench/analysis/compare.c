/* Old against new: each row's change, and each difference between the hosts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/analysis/pool.h"
#include "bench/analysis/summarise.h"
#include "host-vmm/base/text.h"

#define LEVEL 0.05

/* Notes one of the values that a setting has on this side. */
static void add_state(json_t *side, const char *group, const char *name, json_t *value)
{
    json_t *key = new_text("%s%s%s", group, group[0] ? "." : "", name);
    char *text = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    json_object_set_new(child_object(child_object(side, "state"), as_text(key)),
                        text ? text : as_text(value), json_true());
    free(text);
    json_decref(key);
}

static void add_states(json_t *side, const char *group, json_t *object)
{
    const char *name, *inner;
    json_t *value, *item;
    json_object_foreach(object, name, value) {
        json_object_foreach(value, inner, item) {
            add_state(side, name, inner, item);
        }
        /* The TSC's rate is measured, so its last digit moves from run to run. */
        json_t *rounded = strcmp(name, "tsc_hz") == 0
                              ? new_text("%.2f GHz", json_number_value(value) / 1e9)
                              : NULL;
        if (!json_is_object(value) && strcmp(name, "tsc_step") != 0)
            add_state(side, group, name, rounded ? rounded : value);
        json_decref(rounded);
    }
}

void side_add(json_t *side, const json_t *record, json_t *file)
{
    pool_add(child_object(side, "pool"), record, file, false);
    add_states(side, "", get(record, "host"));
    add_states(side, "guest", get(record, "guest"));
    json_t *source = json_string(get(record, "source") ? get_text(record, "source") : "exitbench");
    add_state(side, "", "measured_by", source);
    json_decref(source);
    inherit_caveats(side, record);
}

struct change {
    double old, new; /* each side's centre, of the kind that the test compares */
    struct interval shift;
    const char *test; /* NULL: too few runs */
};

/*
 * Launches are compared by the trimmed means that their rows show. Runs get a rank test where that
 * could reach significance among so many rows, and Welch's test where it could not.
 */
static struct change test_change(const json_t *old, const json_t *new, const char *metric,
                                 size_t rows)
{
    size_t n, m;
    bool lone = json_array_size(get(old, "files")) == 1 && json_array_size(get(new, "files")) == 1;
    bool by_launch = lone &&
                     json_array_size(get(get(old, "launches"), metric)) >= ENOUGH_LAUNCHES &&
                     json_array_size(get(get(new, "launches"), metric)) >= ENOUGH_LAUNCHES;
    double *a = get_numbers(get(get(old, by_launch ? "launches" : "runs"), metric), &n),
           *b = get_numbers(get(get(new, by_launch ? "launches" : "runs"), metric), &m);
    sort_values(a, n);
    sort_values(b, m);
    struct change change = {quantile(a, n, 0.5), quantile(b, m, 0.5), {NAN, NAN, NAN, NAN}, NULL};
    change.shift.value = change.new - change.old;
    if (n >= 2 && m >= 2 && !by_launch && rank_smallest_p(n, m) * (double)rows < LEVEL / 4) {
        change.shift = rank_interval(a, n, b, m);
        change.test = "mann-whitney";
    } else if (n >= 2 && m >= 2 && (a[0] != a[n - 1] || b[0] != b[m - 1])) {
        double cut = by_launch ? 0.2 : 0;
        change =
            (struct change){trimmed_mean(a, n, cut), trimmed_mean(b, m, cut),
                            welch_interval(a, n, b, m, by_launch), by_launch ? "yuen" : "welch"};
    }
    free(a);
    free(b);
    return change;
}

static void inherit_notes(json_t *row, const char *old, const char *new)
{
    if (strcmp(old, new) != 0)
        SET_TEXT(row, "note", "old: %s; new: %s", old[0] ? old : "no note",
                 new[0] ? new : "no note");
    else if (old[0])
        SET_TEXT(row, "note", "%s", old);
}

static void compare_row(json_t *record, const json_t *old, const json_t *new, size_t rows)
{
    static const char *const identity[] = {"workload", "exit", "mitigation", "site", "unit", NULL};
    const char *metric = pool_metric(old);
    json_t *row = record_add_row(record);
    size_t old_runs = json_array_size(get(old, "files")),
           new_runs = json_array_size(get(new, "files"));
    copy_fields(row, get(new, "row"), identity);
    if (get_flag(old, "row.unverified") || get_flag(new, "row.unverified"))
        set_flag(row, "unverified", true);
    inherit_notes(row, get_text(old, "row.note"), get_text(new, "row.note"));
    if (old_runs == 1 || new_runs == 1)
        record_warn(record,
                    "With one run on a side, boot-to-boot variation is unknown, and a change may "
                    "be only that. Give several files a side, from separate boots.");

    struct change change = test_change(old, new, metric, rows);
    SET_TEXT(row, "metric", "%s", metric);
    set_number(row, "old", change.old);
    set_number(row, "new", change.new);
    set_count(row, "old_runs", old_runs);
    set_count(row, "new_runs", new_runs);
    set_interval(row, "change", change.shift);
    if (change.old > 0)
        set_interval(row, "percent", interval_scaled(change.shift, 100 / change.old));
    SET_TEXT(row, "verdict", "too-few-runs");
    if (change.test) {
        SET_TEXT(row, "test", "%s", change.test);
        set_number(row, "p", change.shift.p);
        set_number(row, "slowdown",
                   strcmp(metric, "rate") == 0 ? -change.shift.value : change.shift.value);
    }
    if (!text_is(row, "mitigation", "none") && strcmp(metric, "cycles") == 0)
        set_interval(row, "cost_change", test_change(old, new, "cost", rows).shift);
}

static bool are_comparable(const json_t *a, const json_t *b)
{
    return get(get(a, "runs"), pool_metric(a)) && get(get(b, "runs"), pool_metric(a));
}

static void list_unmatched(json_t *record, const json_t *side, const json_t *other,
                           const char *name)
{
    static const char *const identity[] = {"workload", "exit", "mitigation", "site", NULL};
    const char *key;
    json_t *entry;
    json_object_foreach(get(side, "pool"), key, entry) {
        const json_t *twin = json_object_get(get(other, "pool"), key);
        if (!get(entry, "runs") || are_comparable(entry, twin))
            continue;
        json_t *item = json_pack("{ss}", "only_in", name);
        copy_fields(item, get(entry, "row"), identity);
        SET_TEXT(item, "other_side", "%s", twin ? get_text(twin, "row.status") : "absent");
        json_array_append_new(child_array(record, "unmatched"), item);
    }
}

static json_t *joined(json_t *values)
{
    char text[1024] = "";
    const char *value;
    json_t *unused;
    json_object_foreach(values, value, unused) {
        APPEND(text, " | ", "%s", value[0] ? value : "(empty)");
    }
    return new_text("%s", values ? text : "(not recorded)");
}

static void list_differences(json_t *record, const json_t *old, const json_t *new)
{
    static const char *const defining[] = {"cpu",     "kernel",    "microcode",
                                           "backend", "core_type", NULL};
    json_t *names = json_object(), *differences = child_array(record, "host_differences"), *unused;
    const char *name;
    json_object_update(names, get(old, "state"));
    json_object_update(names, get(new, "state"));
    json_object_foreach(names, name, unused) {
        json_t *before = json_object_get(get(old, "state"), name),
               *after = json_object_get(get(new, "state"), name);
        bool mixed = json_object_size(before) > 1 || json_object_size(after) > 1;
        bool differs = mixed || !json_equal(before, after);
        if (differs)
            json_array_append_new(differences, json_pack("{ss so so}", "name", name, "old",
                                                         joined(before), "new", joined(after)));
        else
            json_object_set_new(child_object(record, "host_in_common"), name, joined(before));
        if (mixed && is_one_of(name, defining))
            record_warn(record,
                        "One side mixes results with different values of %s; they are not repeats "
                        "of one experiment.",
                        name);
        if (strcmp(name, "measured_by") == 0 && differs)
            record_warn(record, "The files come from different tools, whose loops and VMMs differ; "
                                "a change may be only that.");
    }
    json_decref(names);
}

json_t *compare_sides(const json_t *old, const json_t *new)
{
    json_t *record = record_new("compare"), *entry;
    const char *key;
    size_t rows = 0;
    set_flag(record, "functional_only", false);
    inherit_caveats(record, old);
    inherit_caveats(record, new);
    json_object_foreach(get(old, "pool"), key, entry) {
        rows += are_comparable(entry, json_object_get(get(new, "pool"), key));
    }
    json_object_foreach(get(old, "pool"), key, entry) {
        if (are_comparable(entry, json_object_get(get(new, "pool"), key)))
            compare_row(record, entry, json_object_get(get(new, "pool"), key), rows);
    }
    assign_verdicts(record_rows(record), LEVEL);
    child_array(record, "unmatched");
    list_unmatched(record, old, new, "old");
    list_unmatched(record, new, old, "new");
    list_differences(record, old, new);
    const char *backend = get_text(record, "host_in_common.backend");
    SET_TEXT(get(record, "host"), "backend", "%s", backend[0] ? backend : "mixed");
    return record;
}

int compare_gate(json_t *comparison, double limit, bool is_percent, struct error *error)
{
    int status = STATUS_OK;
    size_t judged = 0;
    FOR_EACH(row, record_rows(comparison)) {
        if (text_is(row, "verdict", "too-few-runs") ||
            (!is_percent && text_is(row, "metric", "rate")))
            continue;
        double size = fabs(get_number(row, is_percent ? "percent.value" : "change.value"));
        judged++;
        set_flag(row, "regression", text_is(row, "verdict", "slower") && size > limit);
        if (!status && get_flag(row, "regression"))
            status = FAIL(error, STATUS_FINDING,
                          "regression: %s with %s is slower by %.1f%s, above the limit of %g",
                          row_subject(row), get_text(row, "mitigation"), size,
                          is_percent ? "%" : " cycles", limit);
    }
    if (!judged)
        return FAIL(error, STATUS_USAGE,
                    "--fail-above could judge no row, which is not a pass; give more runs a side%s",
                    is_percent ? "" : ", or a percentage for rates");
    if (judged < json_array_size(record_rows(comparison)))
        record_warn(comparison, "--fail-above judged only %zu of %zu rows.", judged,
                    json_array_size(record_rows(comparison)));
    return status;
}
