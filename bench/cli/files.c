/* Loads the results that a command names, and checks their kinds. */
#include "bench/cli/files.h"

#include "bench/figures/summarise.h"
#include "bench/import/read.h"
#include "bench/price/costs.h"

/* A saved report of several cores reads as their log does. */
static void unpack_cores(struct results *results)
{
    struct result *fleet = results->items[results->count - 1];

    if (fleet->kind != KIND_FLEET || !fleet->fleet->cores.count)
        return;
    results->count--;
    EACH(core, fleet->fleet->cores) {
        core->kind = KIND_STANDALONE;
        core->file = fleet->file;
        PUSH(*results, core);
    }
    fleet->fleet->cores.count = 0;
    result_free(fleet);
}

int results_load(const char *path, struct results *results, struct error *error)
{
    size_t first = results->count;
    TRY(results_read(path, results, error));
    for (size_t i = first; i < results->count; i++) {
        results->items[i]->file = path;
        summarise_loaded(results->items[i]);
    }
    if (results->count > first)
        unpack_cores(results);
    return STATUS_OK;
}

int require_measured(const struct result *result, struct error *error)
{
    if (result_is(result, KIND_IS_MEASURED))
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE,
                "%s is a result of kind '%s', with no measurements to combine; give it to report "
                "by itself",
                result->file, kind_names[result->kind]);
}

int measurements_load(const char *path, struct results *results, struct error *error)
{
    size_t first = results->count;
    TRY(results_load(path, results, error));
    for (size_t i = first; i < results->count; i++) {
        struct result *result = results->items[i];
        TRY(require_measured(result, error));
        result_drop_document(result);
    }
    return STATUS_OK;
}

bool keep_watch(struct result *watch, struct results *watches)
{
    SCOPED struct exit_rates rates = {0};

    result_drop_document(watch);
    PUSH(*watches, watch);
    rates_add(&rates, watch);
    return rates.count > 0;
}
