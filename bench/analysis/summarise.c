/* The launch is the unit of evidence: every interval here is taken across launches. */
#include "bench/analysis/summarise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/analysis/pool.h"

/* Stricter than the interval: at 5%, one run in twenty would call two equal things different. */
#define VERDICT_LEVEL 0.01
#define DRIFT_LIMIT 0.10

static const struct interval no_interval = {NAN, NAN, NAN, NAN};

/* Of series a, or of a minus b in the launches that have both. */
static struct interval across_launches(const json_t *a, const json_t *b, size_t *count)
{
    double *values = allocate(json_array_size(a), sizeof(*values));
    *count = 0;
    FOR_EACH(item, a) {
        const json_t *other = json_array_get(b, item_index);
        if (json_is_number(item) && (!b || json_is_number(other)))
            values[(*count)++] = json_number_value(item) - json_number_value(other);
    }
    struct interval interval = *count >= 2 ? trimmed_interval(values, *count) : no_interval;
    free(values);
    return interval;
}

static struct interval centred_on(struct interval interval, double value)
{
    double shift = value - interval.value;
    return isnan(shift)
               ? no_interval
               : (struct interval){value, interval.low + shift, interval.high + shift, NAN};
}

static const json_t *sibling(const json_t *record, const json_t *row, const char *mitigation)
{
    FOR_EACH(other, record_rows(record)) {
        if (text_is(other, "mitigation", mitigation) &&
            strcmp(row_subject(other), row_subject(row)) == 0)
            return other;
    }
    return NULL;
}

static void put_to_test(json_t *object, struct interval difference, size_t launches)
{
    SET_TEXT(object, "verdict", "too-few-runs");
    if (launches < ENOUGH_LAUNCHES)
        return;
    set_number(object, "p", difference.p);
    set_number(object, "slowdown", difference.value);
}

void assign_verdicts(const json_t *objects, double level)
{
    double *p = allocate(json_array_size(objects), sizeof(*p));
    size_t count = 0, next = 0;
    FOR_EACH(object, objects) {
        if (get(object, "slowdown") && get(object, "p"))
            p[count++] = get_number(object, "p");
    }
    holm_adjust(p, count);
    FOR_EACH(object, objects) {
        if (get(object, "slowdown") && get(object, "p")) {
            double slowdown = get_number(object, "slowdown");
            SET_TEXT(object, "verdict", "%s",
                     p[next] >= level || slowdown == 0 ? "indistinguishable"
                     : slowdown > 0                    ? "slower"
                                                       : "faster");
            set_number(object, "p", p[next++]);
        }
        json_object_del(object, "slowdown");
    }
    free(p);
}

struct interval break_even(struct interval cost, struct interval saving)
{
    if (!(saving.low > 0))
        return no_interval;
    return (struct interval){fmax(cost.value, 0) / saving.value, fmax(cost.low, 0) / saving.high,
                             fmax(cost.high, 0) / saving.low, NAN};
}

/* For fb-clear-dis, cheaper VERWs are the only evidence that KVM toggled the bit. */
static void weigh_toggle(json_t *row)
{
    struct interval saving = get_interval(row, "verw_saving");
    set_interval(row, "break_even", break_even(get_interval(row, "cost"), saving));
    if (saving.low > 0)
        return;
    if (get_flag(row, "allow_unverified"))
        set_flag(row, "unverified", true);
    else
        row_withdraw(row, "unavailable",
                     "hiding FB_CLEAR did not make the guest's VERW cheaper, so KVM did not toggle "
                     "FB_CLEAR_DIS; --unverified times it anyway");
}

static void check_drift(json_t *record, const json_t *row)
{
    size_t count;
    double *levels = get_numbers(get(row, "launches.cycles"), &count);
    sort_values(levels, count);
    double spread = (quantile(levels, count, 0.9) - quantile(levels, count, 0.1)) /
                    quantile(levels, count, 0.5);
    if (spread > DRIFT_LIMIT)
        ADD_TEXT(child_array(record, "drifted"), "%s", row_subject(row));
    free(levels);
}

void summarise_series(json_t *row, json_t *series)
{
    const char *name;
    json_t *values;
    size_t count;
    json_object_foreach(series, name, values) {
        set_interval(row, name, across_launches(values, NULL, &count));
    }
    /* Trimmed means do not add up exactly, and the two parts must. */
    if (get(series, "direct"))
        set_interval(row, "induced",
                     centred_on(across_launches(get(series, "cost"), get(series, "direct"), &count),
                                get_number(row, "cost.value") - get_number(row, "direct.value")));
}

static void summarise_row(json_t *record, json_t *row)
{
    size_t launches;
    summarise_series(row, get(row, "launches"));
    if (!get(row, "cycles")) {
        row_withdraw(
            row, "failed",
            "too few undisturbed samples were left; measure for longer or on a quieter CPU");
        return;
    }
    struct interval cost = across_launches(get(row, "launches.cost"), NULL, &launches),
                    cycles = get_interval(row, "cycles");
    if (get(row, "verw_saving"))
        weigh_toggle(row);
    json_object_del(row, "allow_unverified");
    if (!row_is_ok(row))
        return;

    /* A route's control includes its system call, which no real exit pays. */
    double baseline = get(row, "route") ? get_number(sibling(record, row, "none"), "cycles.value")
                                        : cycles.value - cost.value;
    double nanoseconds = 1e9 / get_number(record, "host.tsc_hz");
    set_interval(row, "percent", interval_scaled(cost, 100 / baseline));
    set_interval(row, "cycles_ns", interval_scaled(cycles, nanoseconds));
    set_interval(row, "cost_ns", interval_scaled(cost, nanoseconds));
    if (text_is(row, "mitigation", "none")) {
        SET_TEXT(row, "verdict", "indistinguishable");
        check_drift(record, row);
    } else {
        put_to_test(row, cost, launches);
    }
}

void summarise(json_t *record)
{
    FOR_EACH(row, record_rows(record)) {
        if (row_is_ok(row))
            summarise_row(record, row);
    }
    assign_verdicts(record_rows(record), VERDICT_LEVEL);
    if (get(record, "drifted"))
        record_warn(record,
                    "The baseline drifted by more than %.0f%% between launches. Costs are "
                    "differences within a round and bear this better than the round trips do; a "
                    "quieter machine narrows both.",
                    DRIFT_LIMIT * 100);
}

static void summarise_runs(json_t *row)
{
    const char *metric = pool_metric(row);
    const json_t *values = get(get(row, "runs"), metric);
    set_count(row, "results", json_array_size(values));
    set_interval(row, metric,
                 (struct interval){json_number_value(json_array_get(values, 0)), NAN, NAN, NAN});
    summarise_series(row, get(row, "runs"));
}

void summarise_loaded(json_t *record)
{
    bool from_log = false;
    FOR_EACH(row, record_rows(record)) {
        if (!row_is_ok(row) || !record_is_measured(record) || get(row, "cycles") ||
            get(row, "cost") || get(row, "rate"))
            continue;
        if (get(row, "runs"))
            summarise_runs(row);
        else
            from_log = true;
    }
    if (from_log)
        summarise(record);
    /* Even a record with only the fixed fields must say so in every format. */
    if (text_is(record, "host.backend", "emulated") && !get(record, "functional_only"))
        record_mark_functional(record, "the CPU is emulated");
}

int compare_with_baseline(json_t *record, const char *baseline, struct error *error)
{
    json_t *tests = json_array();
    bool known = false;
    FOR_EACH(row, record_rows(record)) {
        const json_t *other = sibling(record, row, baseline), *costs = get(other, "launches.cost");
        size_t launches;
        known |= other != NULL;
        json_object_del(row, "versus");
        if (!costs || other == row)
            continue;
        struct interval difference = across_launches(get(row, "launches.cost"), costs, &launches);
        set_interval(row, "versus", difference);
        put_to_test(get(row, "versus"), difference, launches);
        json_array_append(tests, get(row, "versus"));
    }
    assign_verdicts(tests, VERDICT_LEVEL);
    json_decref(tests);
    if (!known)
        return FAIL(error, STATUS_USAGE,
                    "the result has no mitigation '%s' to use as --baseline; name one of its rows",
                    baseline);
    SET_TEXT(record, "baseline", "%s", baseline);
    return STATUS_OK;
}
