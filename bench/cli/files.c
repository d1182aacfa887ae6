/* Loads the results that a command names, and guards the files that it writes. */
#include "bench/cli/files.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/measure/figures/summarise.h"
#include "bench/import/read.h"
#include "bench/compare/records/comparison.h"
#include "bench/explain/records/explanation.h"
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

static bool took_turns(const struct result *comparison)
{
    /* Before release 3 it had no run_id. */
    EACH(row, comparison->comparison->rows) {
        if (row->main.test_kind == TEST_PAIRED)
            return true;
    }
    return comparison->run_id != NULL;
}

static bool was_repeated(const struct explanation *explanation)
{
    EACH(row, explanation->rows) {
        if (row->basis == SHARE_MEASURED)
            return true;
    }
    return false;
}

/* The kind of measurement of which the result is the only copy; KINDS if it can be made again. */
static enum kind measurement_in(const struct result *result)
{
    bool is_only_copy = !result->is_in_folder && !result_is(result, KIND_IS_DERIVED);

    if (result->kind == KIND_COMPARE)
        is_only_copy = took_turns(result);
    if (result->kind == KIND_EXPLAIN)
        is_only_copy = was_repeated(result->explanation);
    if (!is_only_copy)
        return KINDS;
    return result->kind ? result->kind : KIND_MEASURE;
}

static bool has_contents(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0;
}

static int refuse_to_replace(const char *path, const char *why, struct error *error)
{
    return FAIL(error, STATUS_USAGE,
                "this would overwrite %s, which %s; give another name, or remove it first", path,
                why);
}

static int check_replaceable(const char *path, enum kind measures, struct error *error)
{
    struct results held = {0};

    if (!has_contents(path))
        return STATUS_OK;
    results_read(path, &held, error);
    bool is_saved = held.count == 1 && held.items[0]->document;
    enum kind measured = is_saved ? measurement_in(held.items[0]) : KINDS;
    results_free(&held);
    if (!is_saved)
        return refuse_to_replace(path, "is no saved result", error);
    if (measured != KINDS && measured != measures)
        return refuse_to_replace(path, "is a measurement that cannot be made again", error);
    return STATUS_OK;
}

int output_check(const char *path, enum kind measures, struct error *error)
{
    TRY(save_check(path, error));
    return check_replaceable(path, measures, error);
}

const char *output_path(const char *path, const struct result *result)
{
    bool is_part =
        result->partial || (result->kind == KIND_COMPARE && result->comparison->no_verdict);

    return is_part && has_contents(path) ? textf("%s.partial", path) : path;
}

int output_save(const struct result *result, const char *path, struct error *error)
{
    TRY(check_replaceable(path, measurement_in(result), error));
    return result_save(result, path, error);
}

int output_save_object(struct bytes object, const char *path, struct error *error)
{
    SCOPED_MEMORY struct bytes held = {0};

    if (has_contents(path))
        TRY(file_read(path, INPUT_LIMIT_MIB, &held, error));
    if (held.size && !starts_with((const char *)held.data, ELFMAG))
        return refuse_to_replace(path, "is no object file", error);
    return bytes_save(object, path, error);
}

int folder_save(const char *folder, const struct result *result, struct error *error)
{
    SCOPED_MEMORY char *time = allocated(strdup(or_else(result->time, "undated")));

    /* Some file systems and CI caches refuse a colon. */
    for (char *c = time; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '-';
    return output_save(result, textf("%s/%s-%.8s.json", folder, time, run_identity(result)), error);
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

/* The names begin with the time, so the oldest comes first. */
int folder_load(const char *folder, const char *pattern, struct results *results,
                struct error *error)
{
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort), status = STATUS_OK;

    for (int i = 0; i < count; i++) {
        if (!status && fnmatch(pattern, entries[i]->d_name, 0) == 0)
            status = measurements_load(textf("%s/%s", folder, entries[i]->d_name), results, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}
