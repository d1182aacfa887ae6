/* share of a core = cycles per exit x exits a second / TSC cycles a second. */
#include "bench/analysis/estimate.h"

#include "bench/analysis/pool.h"
#include "bench/analysis/summarise.h"

static void add_assumptions(json_t *record, const json_t *measured, const struct exit_rate *rate)
{
    json_t *list = child_array(record, "assumptions");
    if (rate->is_total)
        record_warn(record, "UPPER BOUND: the rate counts all exits, and only those that reach "
                            "userspace pay. The true share can be many times smaller.");
    ADD_TEXT(list, "The VM runs on a host like the measured one, and each userspace exit pays the "
                   "measured cost once.");
    ADD_TEXT(list, "The range is the cost's 95%% interval, with the rate taken as exact and as "
                   "unchanged by the mitigation.");
    if (!text_is(measured, "kind", "wrap"))
        ADD_TEXT(list, "The cost is that in a tiny VMM. A real one has more branches to relearn, "
                       "so IBPB costs it more; the wrap command measures that.");
    if (rate->seconds > 0)
        ADD_TEXT(list,
                 "The rate is the log's mean over %.0f s, summed over the VMs that it covers; gaps "
                 "count as idle time.",
                 rate->seconds);
}

static bool add_row(json_t *record, const json_t *measured, const struct exit_rate *rate,
                    double tsc_hz)
{
    static const char *const kept[] = {"exit", "mitigation", "site",       "status", "reason",
                                       "cost", "verdict",    "unverified", "note",   NULL};
    json_t *row = record_add_row(record);
    copy_fields(row, measured, kept);
    if (!row_is_ok(row))
        return false;
    /* A guest configuration or a guest-site sequence is paid on every exit, of whatever kind. */
    if (!get(row, "cost") || get_number(measured, "counts.user_exits") == 0 ||
        text_is(row, "site", "guest") || get(measured, "control_guest")) {
        row_withdraw(row, "not-applicable", "it is not a cost per userspace exit");
        return false;
    }
    set_interval(row, "share",
                 interval_scaled(get_interval(row, "cost"), 100 * rate->mean / tsc_hz));
    if (rate->peak > rate->mean)
        set_interval(row, "peak_share",
                     interval_scaled(get_interval(row, "cost"), 100 * rate->peak / tsc_hz));
    set_flag(row, "upper_bound", rate->is_total);
    return true;
}

int estimate(const json_t *measured, const struct exit_rate *rate, json_t **record,
             struct error *error)
{
    double tsc_hz = get_number(measured, "host.tsc_hz");
    bool any = false;
    if (get(measured, "kind") && !text_is(measured, "kind", "measure") &&
        !text_is(measured, "kind", "wrap"))
        return FAIL(error, STATUS_USAGE,
                    "it is a result of kind '%s', with no cost per exit; give one saved by the "
                    "main job or by wrap",
                    get_text(measured, "kind"));
    if (!(tsc_hz > 0))
        return FAIL(error, STATUS_USAGE,
                    "field \"host.tsc_hz\" is missing, so cycles cannot become time; give the file "
                    "as --save wrote it");
    json_t *made = record_new("estimate");
    json_object_set(made, "host", get(measured, "host"));
    set_flag(made, "functional_only", false);
    set_number(made, "exit_rate", rate->mean);
    if (rate->peak > rate->mean)
        set_number(made, "peak_exit_rate", rate->peak);
    set_flag(made, "upper_bound", rate->is_total);
    add_assumptions(made, measured, rate);
    inherit_caveats(made, measured);
    FOR_EACH(row, record_rows(measured)) {
        if (!text_is(row, "mitigation", "none"))
            any |= add_row(made, row, rate, tsc_hz);
    }
    *record = any ? json_incref(made) : NULL;
    json_decref(made);
    return any ? STATUS_OK
               : FAIL(error, STATUS_USAGE,
                      "no row of it has a cost per userspace exit; measure a mitigation at "
                      "--site=vmm on an exit such as outl");
}
