/* Loads results. */
#include "bench/cli/files.h"

#include "bench/analysis/summarise.h"
#include "bench/import/read.h"
#include "bench/result/watch.h"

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
    if (result_is_measured(result))
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE,
                "%s is a result of kind '%s', with no measurements to combine; give it to report "
                "by itself",
                result->file, result->kind);
}

int measurements_load(const char *path, struct results *results, struct error *error)
{
    size_t first = results->count;
    TRY(results_load(path, results, error));
    for (size_t i = first; i < results->count; i++) {
        struct result *result = results->items[i];
        TRY(require_measured(result, error));
        document_release(result->document);
        result->document = NULL;
    }
    return STATUS_OK;
}

void keep_watch(struct result *watch, struct results *watches)
{
    result_read_body(watch, &watch_schema);
    document_release(watch->document);
    watch->document = NULL;
    PUSH(*watches, watch);
}
