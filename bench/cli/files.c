/* Loads the results that a command names, and checks their kinds. */
#include "bench/cli/files.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/figures/summarise.h"
#include "bench/import/read.h"
#include "bench/price/price.h"
#include "bench/result/identity.h"
#include "bench/result/save.h"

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
        results->items[i]->file = file_name(path);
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

int check_replaceable(const char *path, bool is_measurement, struct error *error)
{
    struct results held = {0};
    struct stat info;

    if (stat(path, &info) != 0 || !S_ISREG(info.st_mode) || !info.st_size)
        return STATUS_OK;
    results_read(path, &held, error);
    const struct result *result = held.count == 1 && held.items[0]->document ? held.items[0] : NULL;
    /* These two were made from a log or another tool's output, and can be made again. */
    bool is_copy = result && (result->kind == KIND_STANDALONE || result->kind == KIND_IMPORT);
    bool was_measured =
        result && !is_copy && (result_is(result, KIND_IS_MEASURED) || result->kind == KIND_WATCH);
    bool is_saved = result != NULL;
    results_free(&held);
    if (!is_saved)
        return FAIL(error, STATUS_USAGE,
                    "--save would overwrite %s, which is no saved result; give another name, or "
                    "remove it first",
                    path);
    if (was_measured && !is_measurement)
        return FAIL(
            error, STATUS_USAGE,
            "--save would overwrite the measurement %s; give another name, or remove it first",
            path);
    return STATUS_OK;
}

int folder_save(const char *folder, const struct result *result, struct error *error)
{
    SCOPED_MEMORY char *time = allocated(strdup(or_else(result->time, "undated")));

    /* Some file systems and CI caches refuse a colon. */
    for (char *c = time; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '-';
    return result_save(result, textf("%s/%s-%.8s.json", folder, time, run_identity(result)), error);
}

int folder_open(const char *folder, struct error *error)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return FAIL(error, STATUS_USAGE, "cannot make the folder %s: %s", folder, strerror(errno));
    if (access(textf("%s/.", folder), W_OK) != 0)
        return FAIL(error, STATUS_USAGE,
                    "cannot keep results in %s: %s; name a folder that you can write", folder,
                    strerror(errno));
    return STATUS_OK;
}
