/* The kind of result that `report` makes from several files. */
#include "bench/cli/command.h"
#include "bench/explain/price/price.h"
#include "bench/explain/views/price_words.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/load.h"
#include "bench/measure/session.h"

static void migrate(struct result *fleet)
{
    static name_list guest_configurations = {"spec-ctrl-switch", "fb-clear-dis", NULL};

    /* Until 1.2, a group kept only this one vulnerability file. */
    EACH(group, fleet_of(fleet)->groups) {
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

/* A saved report of several cores reads as their log does. */
static void unpack_cores(struct results *results)
{
    struct result *fleet = results->items[results->count - 1];

    if (!fleet_of(fleet)->cores.count)
        return;
    results->count--;
    EACH(core, fleet_of(fleet)->cores) {
        core->kind = &standalone_kind;
        core->file = fleet->file;
        PUSH(*results, core);
    }
}

static bool are_cores(const struct results *results)
{
    enum { MOST_CORES = 8 };

    EACH(result, *results) {
        if (result->kind != &standalone_kind)
            return false;
    }
    return results->count <= MOST_CORES;
}

/* The few results of one log of the boot image are each kept whole. */
static int keep_cores(const struct call *call, const struct results *results, struct results *cores)
{
    bool is_one_log = call->operands.count == 1 && are_cores(results);

    if (call->request.baseline && !is_one_log)
        return REFUSE("--baseline pairs the launches of one result; give one file");
    for (size_t i = 0; is_one_log && i < results->count; i++) {
        if (call->request.baseline)
            TRY(compare_with_baseline(results->items[i], call->request.baseline));
        PUSH(*cores, result_copy(results->items[i]));
    }
    return STATUS_OK;
}

static int combine(struct call *call, struct results *results, size_t next)
{
    struct inputs inputs = inputs_open();

    TRY(keep_cores(call, results, &fleet_of(inputs.fleet.result)->cores));
    TRY(inputs_add_all(&inputs, results));
    for (; next < call->operands.count; next++) {
        TRY(results_load(call->operands.items[next], results));
        TRY(inputs_add_all(&inputs, results));
    }
    inputs_finish(&inputs);
    bool has_watch = inputs.watches.count && !watch_of(inputs.watches.items[0])->is_absent;
    /* A saved fleet or comparison serves only to price watches. */
    for (size_t i = 0; !has_watch && i < inputs.sources.count; i++)
        TRY(require_measured(inputs.sources.items[i]));
    struct result *fleet = inputs.pooled;
    if (has_watch || inputs.watches.count > 1)
        summarise_hosts(&fleet_of(fleet)->summary, &inputs);
    inputs_warn(&inputs, fleet);
    put_into_words(fleet);
    call->session->result = fleet;
    return STATUS_OK;
}

KIND(fleet_kind, "fleet", KIND_HAS_COSTS | KIND_IS_DERIVED | KIND_IS_POOLED, &fleet_schema,
     .migrate = migrate, .unpack = unpack_cores, .combine = combine);
