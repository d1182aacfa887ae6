/* `report`: one result as it is, or many as a fleet. Those are read one at a time. */
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/load.h"
#include "bench/measure/session.h"
#include "bench/result/identity.h"
#include "bench/verify/effects/probes.h"

static int join_effects(struct result *measured, const struct result *verified)
{
    struct host_key own = host_key_of(measured), other = host_key_of(verified);

    TRY(require_measured(measured));
    if (!same_cpu_model(&own, &other))
        return REFUSE("%s is from another CPU than %s, and an effect holds for one CPU only; run "
                      "verify where you measured",
                      verified->file, measured->file);
    if (!effects_join(measured, findings_of(verified)))
        return REFUSE(
            "%s verifies none of the code that %s timed; give both commands the same --mitigation",
            verified->file, measured->file);
    result_drop_document(measured);
    return STATUS_OK;
}

/* Moves the results of verify to their own list. */
static int load(const char *path, struct results *results, struct results *verified)
{
    size_t first = results->count;

    TRY(results_load(path, results));
    if (results->count == first + 1 && results->items[first]->kind == &verify_kind)
        PUSH(*verified, results->items[--results->count]);
    return STATUS_OK;
}

static int report(struct call *call)
{
    struct results results = {0}, verified = {0};
    const struct kind *fleet = kind_named("fleet");
    size_t next = 0;

    while (next < call->operands.count && results.count < 2)
        TRY(load(call->operands.items[next++], &results, &verified));
    if (results.count != 1 && verified.count && call->operands.count > 1)
        return REFUSE("a result of verify is joined with exactly one measurement; give that one");
    if (results.count > 1 && !fleet->combine)
        return REFUSE("this build cannot combine results; give one");
    if (results.count > 1)
        return fleet->combine(call, &results, next);
    if (!results.count && !verified.count)
        return REFUSE("no file holds a result");
    call->session->result = results.count ? results.items[0] : verified.items[--verified.count];
    EACH(effects, verified) {
        TRY(join_effects(call->session->result, effects));
    }
    if (!call->request.baseline)
        return STATUS_OK;
    return compare_with_baseline(call->session->result, call->request.baseline);
}

static int run(struct call *call)
{
    int status = report(call);
    call->session->complete = status == STATUS_OK;
    return status;
}

COMMAND(.name = "report", .example = "report result.json --format=html", .usage = "report FILE...",
        .summary = "render saved or imported results", .group = GROUP_COMPARE, .rank = 80,
        .least_operands = 1, .most_operands = SIZE_MAX, .shared_options = "baseline", .run = run);
