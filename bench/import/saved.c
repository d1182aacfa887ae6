/* Checks the fixed fields of a saved result, and works out what an older release did not save. */
#include <math.h>

#include "bench/import/readers.h"
#include "bench/compare/records/comparison.h"
#include "bench/result/convert.h"
#include "bench/explain/records/estimate.h"
#include "bench/measure/figures/quoted.h"

#define BAD(error, ...) FAIL(error, STATUS_USAGE, __VA_ARGS__)

static int check_row(const json_t *row, size_t index, bool measured, struct error *error)
{
    static const char *const statuses[] = {"ok", "unavailable", "not-applicable", "failed", NULL};
    static const char *const names[] = {"exit", "mitigation", "status"};
    static const char *const figures[] = {"cycles", "cost", "direct", "induced", "rate", "change"};
    if (!json_is_object(row))
        return BAD(error, "results[%zu] is not an object", index);
    for (size_t i = 0; measured && i < COUNT(names); i++)
        if (!get_text(row, names[i])[0])
            return BAD(error, "results[%zu].%s is missing or is not text", index, names[i]);
    if (get_field(row, "status") && !is_one_of(get_text(row, "status"), statuses))
        return BAD(error, "results[%zu].status is '%.40s', which is no status", index,
                   get_text(row, "status"));
    if (measured && row_is_ok(row) && !get_field(row, "cycles") && !get_field(row, "cost") &&
        !get_field(row, "rate"))
        return BAD(error, "results[%zu] is ok and has no figure", index);
    for (size_t i = 0; i < COUNT(figures); i++) {
        const json_t *figure = get_field(row, figures[i]);
        struct interval parts = get_interval(row, figures[i]);
        if (figure && (!(parts.value > -1e18 && parts.value < 1e18) ||
                       (get_field(figure, "low") && !(parts.low <= parts.value)) ||
                       (get_field(figure, "high") && !(parts.high >= parts.value))))
            return BAD(error, "results[%zu].%s is not a number between its low and high", index,
                       figures[i]);
    }
    return STATUS_OK;
}

static int check(const json_t *record, bool measured, struct error *error)
{
    double version = get_number(record, "version");
    if (!text_is(record, "format", "exitbench"))
        return BAD(error, "the JSON has no \"format\": \"exitbench\" and is not fio's or iperf3's; "
                          "check that it is the right file, whole");
    if (version > FORMAT_VERSION)
        return BAD(error,
                   "field \"version\": it has result format %g, and this release reads up to %d; "
                   "upgrade exitbench",
                   version, FORMAT_VERSION);
    if (version != FORMAT_VERSION || !json_is_array(record_rows(record)))
        return BAD(error,
                   "field \"%s\" is missing or damaged; copy the file again as it was written",
                   version != FORMAT_VERSION ? "version" : "results");
    FOR_EACH(row, record_rows(record)) {
        if (check_row(row, row_index, measured, error))
            return BAD(error, "%s; copy the file again as it was written", error->text);
    }
    return STATUS_OK;
}

/* Releases before 1.2 did not save it. Their exits are known, and their counts say the rest. */
static enum reach reach_of_old_row(const json_t *row)
{
    double user_exits = get_number(row, "counts.user_exits");

    if (text_is(row, "exit", "cancelled"))
        return REACH_KVM_RUN;
    if (text_is(row, "exit", "no-exit"))
        return REACH_NONE;
    if (user_exits > 0 || (user_exits == 0 && get_field(row, "workload")))
        return REACH_USER_EXIT;
    return user_exits == 0 ? REACH_KERNEL_EXIT : REACH_UNKNOWN;
}

static void add_reach(struct row_key *key, const json_t *record, size_t index)
{
    if (key->reach == REACH_UNKNOWN)
        key->reach = reach_of_old_row(json_array_get(record_rows(record), index));
}

/* Before 2.0, a comparison gave what it had judged in core cycles in TSC cycles too. */
static void migrate_change(struct change_row *row)
{
    struct change *changes[] = {&row->main, &row->cost};
    double tsc_cycles = row->main.old;

    row->held |= row->differences.count && starts_with(row->differences.items[0], "held");
    if (isfinite(row->unit_hz) || same_text(row->metric, metrics[RATE].name))
        return;
    row->unit_hz = same_text(row->unit, unit_names[UNIT_NS]) ? 1e9 : row->tsc_hz;
    row->unit = or_else(row->unit, unit_names[UNIT_TSC]);
    if (isnan(row->main.old_core) || (isfinite(row->cost.old) && isnan(row->cost.old_core)))
        return;
    row->unit = unit_names[UNIT_CORE];
    row->unit_hz *= row->main.old_core / tsc_cycles;
    for (size_t i = 0; i < COUNT(changes); i++) {
        changes[i]->old = changes[i]->old_core;
        changes[i]->new = changes[i]->new_core;
        changes[i]->shift = changes[i]->shift_core;
    }
}

static void migrate_fleet(struct result *fleet)
{
    static name_list guest_configurations = {"spec-ctrl-switch", "fb-clear-dis", NULL};

    /* Until 1.2, a group kept only this one vulnerability file. */
    EACH(group, fleet->fleet->groups) {
        if (!group->vulnerabilities.count && group->key.vmscape)
            PUSH(group->vulnerabilities, ((struct property){"vmscape", group->key.vmscape}));
    }
    /* Before 2.0, its rows had only TSC cycles, whose rate is their group's. */
    quote_rows(fleet);
    EACH(row, fleet->rows) {
        const struct host_group *group = group_of_row(fleet, row);
        if (group && row->quoted.unit == UNIT_TSC && !row_has(row, QUOTED_NS))
            row->figures[QUOTED_NS] = interval_scaled(row->figures[QUOTED], 1e9 / group->tsc_hz);
        if (is_one_of(or_else(row->key.mitigation, ""), guest_configurations))
            row->control_guest.spec_ctrl = or_else(row->control_guest.spec_ctrl, "unknown");
    }
}

static void migrate(struct result *result, const json_t *record)
{
    EACH(row, result->rows) {
        add_reach(&row->key, record, row_at);
        /* Before 1.2, only the state that a row leads with had its cost in core cycles. */
        if (row->rounds && row_has(row, COST_CORE))
            row->states[row_leading_state(row)].cost_core = row->figures[COST_CORE];
        row_set_mitigation(row, row->key.mitigation);
        /* Before 2.0, a list had this in a field of its own. */
        if (result->kind == KIND_LIST && row->key.exit && !row->key.reach)
            row->key.reach =
                text_is(json_array_get(record_rows(record), row_at), "reaches", "userspace")
                    ? REACH_USER_EXIT
                    : REACH_KERNEL_EXIT;
    }
    if (result->kind == KIND_FLEET)
        migrate_fleet(result);
    if (result->kind != KIND_COMPARE)
        return;
    EACH(row, result->comparison->rows) {
        add_reach(&row->key, record, row_at);
        migrate_change(row);
    }
}

int saved_read(json_t *record, struct results *results, struct error *error)
{
    struct result *result = result_from_json(record);
    int status = check(record, result_is(result, KIND_IS_MEASURED), error);
    if (status) {
        result_free(result);
        return status;
    }
    migrate(result, record);
    PUSH(*results, result);
    return STATUS_OK;
}
