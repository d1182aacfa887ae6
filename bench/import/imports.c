/* Builds the record of another tool's output. */
#include "bench/import/readers.h"

void import_open(struct import *import, const char *source)
{
    *import = (struct import){record_new("import"), json_object()};
    SET_TEXT(import->record, "source", "%s", source);
    SET_TEXT(get(import->record, "host"), "backend", "unknown");
}

json_t *import_row(struct import *import, const char *exit, const char *workload)
{
    json_t *name = new_text("%s", workload ? workload : exit),
           *row = json_object_get(import->rows_by_name, as_text(name));
    if (!row) {
        json_object_set(import->rows_by_name, as_text(name), row = record_add_row(import->record));
        SET_TEXT(row, "exit", "%s", exit);
        if (workload)
            json_object_set(row, "workload", name);
        SET_TEXT(row, "mitigation", "none");
        SET_TEXT(row, "site", "vmm");
    }
    json_decref(name);
    return row;
}

void import_add_run(json_t *row, const char *series, double value)
{
    json_array_append_new(child_array(child_object(row, "runs"), series), json_real(value));
    SET_TEXT(row, "status", "ok");
    if (get(row, "reason"))
        SET_TEXT(row, "note", "not every run gave a figure: %s", get_text(row, "reason"));
    json_object_del(row, "reason");
}

void import_skip_run(json_t *row, const char *status, const char *reason)
{
    if (row_is_ok(row))
        SET_TEXT(row, "note", "not every run gave a figure: %s", reason);
    else
        row_withdraw(row, status, reason);
}

int import_close(struct import *import, json_t *records, int status)
{
    if (!status)
        json_array_append(records, import->record);
    json_decref(import->record);
    json_decref(import->rows_by_name);
    return status;
}
