/* share of a core = cycles per exit x exits a second / TSC cycles a second. */
#include "bench/analysis/estimate.h"

struct estimate_body {
    double exit_rate, peak_exit_rate;
    enum flag upper_bound;
    struct texts assumptions;
};

#define SCHEMA_OF struct estimate_body
SCHEMA(estimate_schema, SCHEMA_OF, FIELD(NUMBER, exit_rate), FIELD(NUMBER, peak_exit_rate),
       FIELD(FLAG, upper_bound), FIELD(TEXTS, assumptions));

static void add_assumptions(struct result *result, const struct result *measured,
                            const struct exit_rate *rate)
{
    struct estimate_body *body = result_add_body(result, &estimate_schema);
    body->exit_rate = rate->mean.value;
    if (rate->peak > rate->mean.value)
        body->peak_exit_rate = rate->peak;
    body->upper_bound = flag_of(rate->is_total);
    if (rate->is_total)
        result_warn(result, "UPPER BOUND: the rate counts all exits, and only those that reach "
                            "userspace pay. The true share can be many times smaller.");
    PUSH(body->assumptions, "The VM runs on a host like the measured one, and each userspace exit "
                            "pays the measured cost once.");
    PUSH(body->assumptions,
         "The range is the cost's 95% interval, with the rate taken as exact and "
         "as unchanged by the mitigation.");
    if (!same_text(measured->kind, "wrap"))
        PUSH(body->assumptions, "The cost is that in a tiny VMM. A real one has more branches to "
                                "relearn, so IBPB costs it more; the wrap command measures that.");
    if (rate->seconds > 0)
        PUSH(body->assumptions, keep("The rate is the log's mean over %.0f s, summed over the VMs "
                                     "that it covers; gaps count as idle time.",
                                     rate->seconds));
}

static bool add_row(struct result *result, const struct row *measured, const struct exit_rate *rate)
{
    struct row *row = result_add_row(result);
    struct interval cost = measured->figures[COST];
    row->key = measured->key;
    row->status = measured->status;
    row->reason = measured->reason;
    row->note = measured->note;
    row->variant = measured->variant;
    if (row->status == ROW_OK && (!row_has(measured, COST) || !row_is_per_user_exit(measured)))
        row_withdraw(row, ROW_NOT_APPLICABLE, "it is not a cost per userspace exit");
    if (row->status != ROW_OK)
        return false;
    row->test.verdict = measured->test.verdict;
    row->figures[COST] = cost;
    row->figures[SHARE] = interval_scaled(cost, 100 * rate->mean.value / result->host.tsc_hz);
    if (rate->peak > rate->mean.value)
        row->figures[PEAK_SHARE] = interval_scaled(cost, 100 * rate->peak / result->host.tsc_hz);
    row->upper_bound = flag_of(rate->is_total);
    return true;
}

int estimate(const struct result *measured, const struct exit_rate *rate, struct result **made,
             struct error *error)
{
    bool any = false;
    if (!is_one_of(or_else(measured->kind, ""), (const char *[]){"", "measure", "wrap", NULL}))
        return FAIL(error, STATUS_USAGE,
                    "it is a result of kind '%s', with no cost per exit; give one saved by measure "
                    "or by wrap",
                    measured->kind);
    if (!(measured->host.tsc_hz > 0))
        return FAIL(error, STATUS_USAGE,
                    "field \"host.tsc_hz\" is missing, so cycles cannot become time; give the file "
                    "as --save wrote it");
    *made = result_new("estimate");
    result_copy_host(*made, measured);
    add_assumptions(*made, measured, rate);
    result_inherit(*made, measured);
    EACH(row, measured->rows) {
        if (!row_is_baseline(row))
            any |= add_row(*made, row, rate);
    }
    if (any)
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE,
                "no row of it has a cost per userspace exit; measure a mitigation at --site=vmm on "
                "an exit such as outl");
}
