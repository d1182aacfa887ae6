/* `report`: one result as it is, or many as a fleet. Those are read one at a time. */
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/compare/fleet.h"
#include "bench/effects/probes.h"
#include "bench/figures/summarise.h"
#include "bench/price/price.h"
#include "bench/report/views/price_words.h"
#include "bench/result/identity.h"

/* Watches move to their own list, to be priced when all costs are known. */
static int add_to_fleet(struct fleet *fleet, struct results *results, size_t first,
                        struct results *watches, struct error *error)
{
    for (struct result **result = results->items + first; result < results->items + results->count;
         result++) {
        if ((*result)->kind == KIND_WATCH) {
            keep_watch(*result, watches);
            *result = NULL;
            continue;
        }
        TRY(require_measured(*result, error));
        fleet_add(fleet, *result);
        if (fleet->pools.groups.count > GROUP_LIMIT)
            return FAIL(error, STATUS_USAGE,
                        "the results fall into more than the limit of %d groups of hosts; report "
                        "on fewer at a time",
                        GROUP_LIMIT);
    }
    return STATUS_OK;
}

static int join_effects(struct result *measured, const struct result *verified, struct error *error)
{
    struct host_key own = host_key_of(measured), other = host_key_of(verified);

    TRY(require_measured(measured, error));
    if (!same_cpu_model(&own, &other))
        return FAIL(error, STATUS_USAGE,
                    "%s is from another CPU than %s, and an effect holds for one CPU only; run "
                    "verify where you measured",
                    verified->file, measured->file);
    if (!effects_join(measured, verified->findings))
        return FAIL(error, STATUS_USAGE,
                    "%s verifies none of the code that %s timed; give both commands the same "
                    "--mitigation",
                    verified->file, measured->file);
    result_drop_document(measured);
    return STATUS_OK;
}

/* Moves the results of verify to their own list. */
static int load(const char *path, struct results *results, struct results *verified,
                struct error *error)
{
    size_t first = results->count;

    TRY(results_load(path, results, error));
    if (results->count == first + 1 && results->items[first]->kind == KIND_VERIFY)
        PUSH(*verified, results->items[--results->count]);
    return STATUS_OK;
}

static void price_hosts(struct result *fleet, struct results *watches,
                        const struct results *measurements)
{
    SCOPED_PRICES struct price_table table = {0};

    prices_add(&table, fleet);
    watches_merge(watches, fleet);
    add_unwatched(watches, measurements);
    summarise_hosts(&fleet->fleet->summary, &table, watches);
    put_into_words(fleet);
}

/* results holds those of the files before next. */
static int report_many(struct call *call, struct results *results, size_t next, struct error *error)
{
    struct results watches = {0};

    if (call->request.baseline)
        return FAIL(error, STATUS_USAGE,
                    "--baseline pairs the launches of one result; give one file");
    struct fleet fleet = fleet_open();
    int status = add_to_fleet(&fleet, results, 0, &watches, error);
    for (; next < call->operands.count && !status; next++) {
        size_t first = results->count;
        status = results_load(call->operands.items[next], results, error);
        if (!status)
            status = add_to_fleet(&fleet, results, first, &watches, error);
    }
    call->session->result = fleet_finish(&fleet);
    if (watches.count)
        price_hosts(call->session->result, &watches, results);
    results_free(&watches);
    return status;
}

static bool are_cores(const struct results *results)
{
    enum { MOST_CORES = 8 };

    EACH(result, *results) {
        if (result->kind != KIND_STANDALONE)
            return false;
    }
    return results->count <= MOST_CORES;
}

static int report_cores(struct call *call, struct results *results, struct error *error)
{
    struct fleet fleet = fleet_open();
    int status = STATUS_OK;

    EACH(result, *results) {
        if (call->request.baseline && !status)
            status = compare_with_baseline(result, call->request.baseline, error);
        PUSH(fleet.result->fleet->cores, result_copy(result));
        fleet_add(&fleet, result);
    }
    call->session->result = fleet_finish(&fleet);
    return status;
}

static int report(struct call *call, struct results *results, struct results *verified,
                  struct error *error)
{
    size_t next = 0;

    while (next < call->operands.count && results->count < 2)
        TRY(load(call->operands.items[next++], results, verified, error));
    if (results->count != 1 && verified->count && call->operands.count > 1)
        return FAIL(error, STATUS_USAGE,
                    "a result of verify is joined with exactly one measurement; give that one");
    if (results->count > 1 && call->operands.count == 1 && are_cores(results))
        return report_cores(call, results, error);
    if (results->count > 1)
        return report_many(call, results, next, error);
    if (!results->count && !verified->count)
        return FAIL(error, STATUS_USAGE, "no file holds a result");
    if (!results->count)
        PUSH(*results, verified->items[--verified->count]);
    EACH(effects, *verified) {
        TRY(join_effects(results->items[0], effects, error));
    }
    call->session->result = results->items[0];
    results->count = 0;
    if (!call->request.baseline)
        return STATUS_OK;
    return compare_with_baseline(call->session->result, call->request.baseline, error);
}

static int run(struct call *call, struct error *error)
{
    struct results results = {0}, verified = {0};
    int status = report(call, &results, &verified, error);
    results_free(&verified);
    results_free(&results);
    call->session->complete = status == STATUS_OK;
    return status;
}

COMMAND(.name = "report", .example = "report result.json --format=html", .usage = "report FILE...",
        .summary = "render saved or imported results", .rank = 80, .least_operands = 1,
        .most_operands = SIZE_MAX, .shared_options = "baseline", .run = run);
