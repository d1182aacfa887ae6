/* `trend`: each row of many results over time, with the steps in it. */
#include "bench/compare/trend.h"

#include "bench/cli/files.h"
#include "bench/cli/gate_options.h"

struct options {
    struct gate_options gate;
};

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
    const struct options *own = call->own;
    struct regression_gate gate;
    struct results results = {0};

    TRY(gate_from_options(&own->gate, &gate, error));
    gate.is_strict = true;
    struct trend_builder builder = trend_open();
    call->session->result = builder.result;
    int status = read_all(call, &builder, &results, error);
    if (status)
        pools_free(&builder.pools);
    else
        status = trend_finish(&builder, own->gate.limit.given ? &gate : NULL, error);
    call->session->complete = !status || builder.result->trend->rows.count;
    results_free(&results);
    return status;
}

static const struct option_spec options[] = {GATE_OPTIONS, {0}};

COMMAND(.name = "trend", .example = "trend history/*.json --fail-above=5%",
        .usage = "trend FILE...", .summary = "each row over time, and when it stepped", .rank = 95,
        .least_operands = 1, .most_operands = SIZE_MAX, .options = options,
        .options_size = sizeof(struct options), .run = run);
