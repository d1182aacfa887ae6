/* Gathers rows across results. */
#include "bench/analysis/pool.h"

enum { MAX_WARNINGS = 40 };

static const char *const figures[] = {"cycles", "cost", "direct", "rate", "rate_change"};

static json_t *entry_for(json_t *pool, const json_t *record, const json_t *row, bool strict)
{
    static const char *const kept[] = {
        "workload", "exit", "mitigation", "site",    "status", "reason",      "route", "unit",
        "cycles",   "cost", "direct",     "induced", "rate",   "rate_change", "note",  NULL};
    /* Two runs that each held one mitigation are meant to be set against each other. */
    bool held = !strict && get_flag(record, "method.hold");
    json_t *key = new_text("%d\n%s\n%s\n%s\n%.0f\n%s\n%s", text_is(record, "kind", "wrap"),
                           row_subject(row), held ? "" : get_text(row, "mitigation"),
                           text_is(row, "site", "guest") ? "guest" : "vmm",
                           get_number(row, "depth"), strict ? get_text(row, "route") : "",
                           strict && get(row, "code.bytes") ? get_text(row, "code.sha256") : "");
    json_t *entry = child_object(pool, as_text(key));
    json_decref(key);
    if (!get(entry, "row") || (row_is_ok(row) && !row_is_ok(get(entry, "row")))) {
        json_object_del(entry, "row");
        copy_fields(child_object(entry, "row"), row, kept);
        if (!strict)
            json_object_set(entry, "launches", get(row, "launches"));
    }
    return entry;
}

static void add_runs(json_t *entry, const json_t *row, json_t *file)
{
    size_t runs = 1;
    for (size_t i = 0; i < COUNT(figures); i++) {
        json_t *several = get(get(row, "runs"), figures[i]),
               *one = get(get(row, figures[i]), "value");
        if (json_array_size(several)) {
            json_array_extend(child_array(child_object(entry, "runs"), figures[i]), several);
            runs = json_array_size(several);
        } else if (one) {
            json_array_append(child_array(child_object(entry, "runs"), figures[i]), one);
        }
    }
    while (runs--)
        json_array_append(child_array(entry, "files"), file);
}

void pool_add(json_t *pool, const json_t *record, json_t *file, bool strict)
{
    FOR_EACH(row, record_rows(record)) {
        json_t *entry = entry_for(pool, record, row, strict);
        if (!row_is_ok(row)) {
            set_count(entry, "without_figure",
                      (uint64_t)json_integer_value(get(entry, "without_figure")) + 1);
            continue;
        }
        add_runs(entry, row, file);
        if (get_flag(row, "unverified"))
            set_flag(get(entry, "row"), "unverified", true);
    }
}

const char *pool_metric(const json_t *entry)
{
    return get(entry, "runs.rate") ? "rate" : "cycles";
}

void inherit_caveats(json_t *record, const json_t *source)
{
    if (text_is(source, "host.backend", "emulated"))
        record_mark_functional(record, "the CPU is emulated");
    if (get_flag(source, "functional_only"))
        set_flag(record, "functional_only", true);
    FOR_EACH(warning, get(source, "warnings")) {
        if (json_array_size(get(record, "warnings")) < MAX_WARNINGS)
            record_warn(record, "%s", as_text(warning));
    }
}
