/* Guards the files that commands write. */
#include "bench/cli/files.h"

#include <elf.h>

#include "bench/import/read.h"
#include "bench/result/identity.h"
#include "bench/result/save.h"

/* The kind of measurement of which the result is the only copy; NULL if it can be made again. */
static const struct kind *measurement_in(const struct result *result)
{
    const struct kind *kind = result->kind;
    bool is_only_copy = !result->is_in_folder && !result_is(result, KIND_IS_DERIVED);

    if (kind->is_only_copy)
        is_only_copy = kind->is_only_copy(result);
    if (!is_only_copy)
        return NULL;
    return kind == &unstated_kind ? &measure_kind : kind;
}

static bool has_contents(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0;
}

static int refuse_to_replace(const char *path, const char *why)
{
    return REFUSE("this would overwrite %s, which %s; give another name, or remove it first", path,
                  why);
}

static int check_replaceable(const char *path, const struct kind *measures)
{
    struct results held = {0};

    if (!has_contents(path))
        return STATUS_OK;
    results_read(path, &held);
    bool is_saved = held.count == 1 && held.items[0]->document;
    const struct kind *measured = is_saved ? measurement_in(held.items[0]) : NULL;
    EACH(result, held) {
        result_drop_rows(result);
    }
    if (!is_saved)
        return refuse_to_replace(path, "is no saved result");
    if (measured && measured != measures)
        return refuse_to_replace(path, "is a measurement that cannot be made again");
    return STATUS_OK;
}

int output_check(const char *path, const struct kind *measures)
{
    TRY(save_check(path));
    return check_replaceable(path, measures);
}

const char *output_path(const char *path, const struct result *result)
{
    bool is_part = result->partial || result->lacks_verdict;

    return is_part && has_contents(path) ? textf("%s.partial", path) : path;
}

int output_save(const struct result *result, const char *path)
{
    TRY(check_replaceable(path, measurement_in(result)));
    return result_save(result, path);
}

int output_save_object(struct bytes object, const char *path)
{
    SCOPED(bytes) held = {0};

    if (has_contents(path))
        TRY(file_read(path, INPUT_LIMIT_MIB, &held));
    if (held.size && !starts_with((const char *)held.data, ELFMAG))
        return refuse_to_replace(path, "is no object file");
    return bytes_save(object, path);
}

int folder_save(const char *folder, const struct result *result)
{
    char *time = text_copy(or_else(result->time, "undated"));

    /* Some file systems and CI caches refuse a colon. */
    for (char *c = time; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '-';
    return output_save(result, textf("%s/%s-%.8s.json", folder, time, run_identity(result)));
}

int folder_open(const char *folder)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return REFUSE("cannot make the folder %s: %s", folder, strerror(errno));
    if (access(textf("%s/.", folder), W_OK) != 0)
        return REFUSE("cannot keep results in %s: %s; name a folder that you can write", folder,
                      strerror(errno));
    return STATUS_OK;
}
