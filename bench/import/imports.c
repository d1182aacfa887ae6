/* Builds the result of another tool's output. */
#include "bench/import/readers.h"

int import_read(const char *source, import_fn *reader, const struct input *input,
                struct results *records)
{
    struct import import = {.result = result_new(&import_kind)};

    import.result->source = source;
    import.result->functional_only = FLAG_UNKNOWN;
    import.result->host.backend = "unknown";
    TRY(reader(input, &import));
    PUSH(*records, import.result);
    return STATUS_OK;
}

struct row *import_row(struct import *import, const char *exit, const char *workload,
                       const char *options)
{
    const char *name = textf("%s", workload ? workload : exit);
    struct row **place = (struct row **)index_slot(&import->rows_by_name,
                                                   options ? textf("%s\n%s", name, options) : name);
    if (!*place) {
        *place = result_add_row(import->result);
        (*place)->key.exit = textf("%s", exit);
        (*place)->key.workload = workload ? name : NULL;
        (*place)->key.mitigation = "none";
        (*place)->key.site = "vmm";
        (*place)->variant.options = options;
    }
    return *place;
}

const char *with_option(const char *options, const char *option)
{
    return options ? textf("%s %s", options, option) : option;
}

const char *import_private_option(const char *workload, const char *options,
                                  struct property setting)
{
    const char *set = textf("%s\n%s\n%s", workload, or_else(options, ""), setting.name);
    size_t ordinal = ordinal_in(set, or_else(setting.value, ""));

    if (ordinal == 1 || !or_else(setting.value, NULL))
        return options;
    return with_option(options, textf("%s=#%zu", setting.name, ordinal));
}

int check_row_limit(size_t rows)
{
    if (rows <= ROW_LIMIT)
        return STATUS_OK;
    return REFUSE("it has more than the limit of %d rows or jobs; divide it into several files",
                  ROW_LIMIT);
}

void import_add_run(struct row *row, enum metric metric, double value)
{
    PUSH(row->runs[metric], value);
    row->status = ROW_OK;
    if (row->reason)
        row->note = textf("not every run gave a figure: %s", row->reason);
    row->reason = NULL;
}

void import_skip_run(struct row *row, enum row_status status, const char *reason)
{
    if (row->status == ROW_OK)
        row->note = textf("not every run gave a figure: %s", reason);
    else
        row_set_status(row, status, reason);
}
