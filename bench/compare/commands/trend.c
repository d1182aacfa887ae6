/* `trend`: each row of many results over time, with the steps in it. */
#include "bench/compare/trend.h"
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/measure/load.h"
#include "bench/measure/session.h"

static int read_all(const struct call *call, struct trend_builder *builder, struct results *results,
                    struct error *error)
{
    EACH(path, call->operands) {
        size_t first = results->count;
        TRY(measurements_load(path, results, error));
        for (size_t i = first; i < results->count; i++)
            trend_add(builder, results->items[i]);
    }
    return STATUS_OK;
}

static int run(struct call *call, struct error *error)
{
    struct results results = {0};
    struct trend_builder builder = trend_open();
    call->session->result = builder.result;
    int status = read_all(call, &builder, &results, error);
    if (status)
        pools_free(&builder.pools);
    else
        status = trend_finish(&builder, error);
    call->session->complete = !status || trend_of(builder.result)->rows.count;
    results_free(&results);
    return status;
}

COMMAND(.name = "trend", .example = "trend history/*.json --format=html", .usage = "trend FILE...",
        .summary = "each row over time, and when it stepped", .group = GROUP_COMPARE, .rank = 95,
        .least_operands = 1, .most_operands = SIZE_MAX, .run = run);
