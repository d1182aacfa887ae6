/* Many machines' results: summarised within groups of like machines, and never across them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/analysis/pool.h"
#include "bench/analysis/summarise.h"

/* An outlier is this many robust deviations from its group's median, and far enough to matter. */
#define OUTLIER_DEVIATIONS 3.5
#define OUTLIER_SHARE 0.05
#define OUTLIER_CYCLES 10
#define MAD_TO_DEVIATION 1.4826
enum { OUTLIERS_NEED = 4 };

void fleet_add(json_t *fleet, json_t *groups, const json_t *record, json_t *file)
{
    static const char *const paths[] = {
        "host.cpu",        "host.microcode", "host.kernel",
        "host.backend",    "host.core_type", "host.vulnerabilities.vmscape",
        "guest.spec_ctrl", "kind",           "source"};
    json_t *traits = json_object();
    for (size_t i = 0; i < COUNT(paths); i++) {
        const char *dot = strrchr(paths[i], '.');
        if (get_text(record, paths[i])[0])
            json_object_set(traits, dot ? dot + 1 : paths[i], get(record, paths[i]));
    }
    /* Cloud CPUs of different generations can share one brand string. */
    copy_fields(traits, get(record, "host"), (const char *[]){"family", "model", "nested", NULL});
    char *key = json_dumps(traits, 0);
    json_t *group = child_object(groups, key ? key : "");
    free(key);
    json_object_set_new(group, "traits", traits);
    set_count(group, "results", (uint64_t)json_integer_value(get(group, "results")) + 1);
    pool_add(child_object(group, "pool"), record, file, true);
    inherit_caveats(fleet, record);
}

static void find_outliers(json_t *row, const json_t *values, const json_t *files)
{
    size_t count;
    double *sorted = get_numbers(values, &count);
    sort_values(sorted, count);
    double median = quantile(sorted, count, 0.5);
    set_number(row, "lowest", quantile(sorted, count, 0));
    set_number(row, "highest", quantile(sorted, count, 1));
    for (size_t i = 0; i < count; i++)
        sorted[i] = fabs(sorted[i] - median);
    sort_values(sorted, count);
    double reach = fmax(OUTLIER_DEVIATIONS * MAD_TO_DEVIATION * quantile(sorted, count, 0.5),
                        fmax(OUTLIER_SHARE * fabs(median), OUTLIER_CYCLES));
    FOR_EACH(value, count >= OUTLIERS_NEED && count == json_array_size(files) ? values : NULL) {
        if (fabs(json_number_value(value) - median) > reach)
            json_array_append_new(
                child_array(row, "outliers"),
                json_pack("{sO sO}", "file", json_array_get(files, value_index), "value", value));
    }
    free(sorted);
}

static void add_row(json_t *fleet, const json_t *entry, size_t group)
{
    json_t *row = json_incref(get(entry, "row")), *runs = get(entry, "runs");
    size_t count = json_array_size(get(entry, "files"));
    json_array_append_new(record_rows(fleet), row);
    set_count(row, "group", group);
    set_count(row, "results", count);
    if (!row_is_ok(row))
        return;
    if (get(entry, "without_figure"))
        SET_TEXT(row, "note", "%s%s%.0f results of group %zu gave no figure", get_text(row, "note"),
                 get(row, "note") ? "; " : "", get_number(entry, "without_figure"), group);
    /* A lone result keeps its own interval. */
    if (count < 2)
        return;
    summarise_series(row, runs);
    const char *metric =
        !get(runs, "rate") && get(runs, "cost") && !text_is(row, "mitigation", "none")
            ? "cost"
            : pool_metric(entry);
    SET_TEXT(row, "metric", "%s", metric);
    find_outliers(row, get(runs, metric), get(entry, "files"));
}

void fleet_finish(json_t *fleet, json_t *groups)
{
    json_t *list = child_array(fleet, "groups"), *group, *entry;
    const char *key, *name, *backend = NULL;
    json_object_foreach(groups, key, group) {
        json_t *traits = get(group, "traits");
        json_array_append(list, traits);
        set_count(traits, "group", json_array_size(list));
        json_object_set(traits, "results", get(group, "results"));
        backend =
            !backend || text_is(traits, "backend", backend) ? get_text(traits, "backend") : "mixed";
        json_object_foreach(get(group, "pool"), name, entry) {
            add_row(fleet, entry, json_array_size(list));
        }
    }
    SET_TEXT(get(fleet, "host"), "backend", "%s", backend ? backend : "unknown");
}
