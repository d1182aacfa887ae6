/* Loads the results that a command names, and checks their kinds. */
#include "bench/cli/files.h"

#include "bench/analysis/estimate/costs.h"
#include "bench/analysis/summarise.h"
#include "bench/import/read.h"

int results_load(const char *path, struct results *results, struct error *error)
{
    size_t first = results->count;
    TRY(results_read(path, results, error));
    for (size_t i = first; i < results->count; i++) {
        results->items[i]->file = path;
        summarise_loaded(results->items[i]);
    }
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
