/* `report`: one result as it is, or many as a fleet. Those are read one at a time. */
#include "bench/analysis/estimate/estimate.h"
#include "bench/analysis/fleet.h"
#include "bench/analysis/summarise.h"
#include "bench/cli/command.h"
#include "bench/cli/files.h"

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
    }
    return STATUS_OK;
}

/* results holds those of the first file. */
static int report_many(struct call *call, struct results *results, struct error *error)
{
    struct results watches = {0};

    if (call->request.baseline)
        return FAIL(error, STATUS_USAGE,
                    "--baseline pairs the launches of one result; give one file");
    struct fleet fleet = fleet_open();
    int status = add_to_fleet(&fleet, results, 0, &watches, error);
    for (size_t i = 1; i < call->operands.count && !status; i++) {
        size_t first = results->count;
        status = results_load(call->operands.items[i], results, error);
        if (!status)
            status = add_to_fleet(&fleet, results, first, &watches, error);
    }
    call->session->result = fleet_finish(&fleet);
    if (watches.count)
        summarise_fleet(call->session->result, &watches);
    results_free(&watches);
    return status;
}

static int report(struct call *call, struct results *results, struct error *error)
{
    TRY(results_load(call->operands.items[0], results, error));
    if (call->operands.count > 1 || results->count > 1)
        return report_many(call, results, error);
    call->session->result = results->items[0];
    results->count = 0;
    if (!call->request.baseline)
        return STATUS_OK;
    return compare_with_baseline(call->session->result, call->request.baseline, error);
}

static int run(struct call *call, struct error *error)
{
    struct results results = {0};
    int status = report(call, &results, error);
    results_free(&results);
    call->session->complete = status == STATUS_OK;
    return status;
}

COMMAND(.name = "report", .usage = "report FILE...", .summary = "render saved or imported results",
        .rank = 80, .least_operands = 1, .most_operands = SIZE_MAX, .shared_options = "baseline",
        .run = run);
