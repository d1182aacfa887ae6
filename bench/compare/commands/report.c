/* `report`: one result as it is, or many as a fleet. Those are read one at a time. */
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/explain/fleet/pooled.h"
#include "bench/verify/effects/probes.h"
#include "bench/measure/figures/summarise.h"
#include "bench/explain/price/price.h"
#include "bench/explain/views/price_words.h"
#include "bench/result/identity.h"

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

static bool are_cores(const struct results *results)
{
    enum { MOST_CORES = 8 };

    EACH(result, *results) {
        if (result->kind != KIND_STANDALONE)
            return false;
    }
    return results->count <= MOST_CORES;
}

/* The few results of one log of the boot image are each kept whole. */
static int keep_cores(const struct call *call, const struct results *results, struct results *cores,
                      struct error *error)
{
    bool is_one_log = call->operands.count == 1 && are_cores(results);

    if (call->request.baseline && !is_one_log)
        return FAIL(error, STATUS_USAGE,
                    "--baseline pairs the launches of one result; give one file");
    for (size_t i = 0; is_one_log && i < results->count; i++) {
        if (call->request.baseline)
            TRY(compare_with_baseline(results->items[i], call->request.baseline, error));
        PUSH(*cores, result_copy(results->items[i]));
    }
    return STATUS_OK;
}

/* results holds those of the files before next. */
static int report_many(struct call *call, struct results *results, size_t next, struct error *error)
{
    SCOPED_INPUTS struct inputs inputs = inputs_open();

    TRY(keep_cores(call, results, &inputs.fleet.result->fleet->cores, error));
    TRY(inputs_add_all(&inputs, results, error));
    for (; next < call->operands.count; next++) {
        TRY(results_load(call->operands.items[next], results, error));
        TRY(inputs_add_all(&inputs, results, error));
    }
    inputs_finish(&inputs);
    bool has_watch = inputs.watches.count && !inputs.watches.items[0]->watch->is_absent;
    /* A saved fleet or comparison serves only to price watches. */
    for (size_t i = 0; !has_watch && i < inputs.sources.count; i++)
        TRY(require_measured(inputs.sources.items[i], error));
    struct result *fleet = inputs.pooled;
    if (has_watch || inputs.watches.count > 1)
        summarise_hosts(&fleet->fleet->summary, &inputs);
    inputs_warn(&inputs, fleet);
    put_into_words(fleet);
    call->session->result = fleet;
    inputs.pooled = NULL;
    return STATUS_OK;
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
