/* `trend`: each row of many results over time, with the steps in it. */
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/compare/compare.h"
#include "bench/measure/load.h"
#include "bench/measure/session.h"

static int run(struct call *call)
{
    struct trend_builder builder = trend_open();

    EACH(path, call->operands) {
        SCOPED(results) results = {0};
        TRY(measurements_load(path, &results));
        EACH(result, results) {
            trend_add(&builder, result);
        }
    }
    int status = trend_finish(&builder);
    call->session->result = builder.result;
    call->session->complete = !status || trend_of(builder.result)->rows.count;
    return status;
}

COMMAND(.name = "trend", .example = "trend history/*.json --format=html", .usage = "trend FILE...",
        .summary = "each row over time, and when it stepped", .group = GROUP_COMPARE, .rank = 95,
        .least_operands = 1, .most_operands = SIZE_MAX, .run = run);
