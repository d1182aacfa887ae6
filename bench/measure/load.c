/* Loads the results that a command names, and gives them their figures. */
#include "bench/measure/load.h"

#include "bench/import/read.h"
#include "bench/measure/figures/figures.h"
#include "bench/result/kernel.h"

static void summarise_runs(struct row *row)
{
    enum metric metric = row->runs[RATE].count ? RATE : CYCLES;
    if (!row->runs[metric].count)
        return;
    row->spread.results = (double)row->runs[metric].count;
    row->figures[metric] = lone_value(row->runs[metric].items[0]);
    summarise_series(row, row->runs, trimmed_centre);
}

void summarise_loaded(struct result *result)
{
    if (!result->document && result->source) {
        EACH(row, result->rows) {
            summarise_runs(row);
        }
    } else if (!result->document) {
        estimate_rows(result, false);
        judge_rows(result);
    }
    if (result_is(result, KIND_IS_MEASURED))
        mark_rows_with_kernel_barrier(result);
    quote_rows(result);
    /* Even a record with only the fixed fields must say so in every format. */
    if (same_text(result->host.backend, "emulated") && result->functional_only == FLAG_UNKNOWN)
        result_mark_functional(result, "the CPU is emulated");
}

int results_load(const char *path, struct results *results)
{
    size_t first = results->count;
    TRY(results_read(path, results));
    for (size_t i = first; i < results->count; i++) {
        results->items[i]->file = file_name(path);
        summarise_loaded(results->items[i]);
    }
    const struct kind *kind =
        results->count > first ? results->items[results->count - 1]->kind : NULL;
    if (kind && kind->unpack)
        kind->unpack(results);
    return STATUS_OK;
}

int measurements_load(const char *path, struct results *results)
{
    size_t first = results->count;
    TRY(results_load(path, results));
    for (size_t i = first; i < results->count; i++) {
        struct result *result = results->items[i];
        TRY(require_measured(result));
        result_drop_document(result);
    }
    return STATUS_OK;
}

/* The names begin with the time, so the oldest comes first. */
int folder_load(const char *folder, const char *pattern, struct results *results)
{
    struct texts names = folder_names(folder, pattern);

    EACH(name, names) {
        TRY(measurements_load(textf("%s/%s", folder, name), results));
    }
    return STATUS_OK;
}
