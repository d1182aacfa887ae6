/* Decides what kind of file this is. */
#include <stdlib.h>
#include <string.h>

#include "bench/import/readers.h"
#include "guest/shared/log_record.h"

static int take_documents(const json_t *documents, struct results *records, struct error *error)
{
    const json_t *first = json_array_get(documents, 0);
    if (get_field(first, "fio version"))
        return fio_import(documents, records, error);
    if (get_field(first, "start") || get_field(first, "event"))
        return iperf_import(documents, records, error);
    FOR_EACH(record, documents) {
        TRY(saved_read(record, records, error));
    }
    return STATUS_OK;
}

static bool is_serial_log(const char *text)
{
    for (const char *mark = text; (mark = strstr(mark, LOG_MARK)); mark++)
        if (mark[3] >= '0' && mark[3] <= '9' && mark[4] == ' ')
            return true;
    /* The guest started, and the capture ended before its first record. */
    return strstr(text, "exitbench: cost of each sequence with no VMM") != NULL;
}

int results_parse(struct bytes *bytes, struct results *records, struct error *error)
{
    if (bytes->size >= 4 &&
        (memcmp(bytes->data, "\177ELF", 4) == 0 || memcmp(bytes->data, "\037\213", 2) == 0 ||
         memcmp(bytes->data, "PK\003\004", 4) == 0))
        return FAIL(
            error, STATUS_USAGE,
            "byte 0: it is a program or a compressed file; unpack it, and give the text or JSON");
    char *text = readable_text(bytes);
    const char *json = json_start(text);
    /* Firmware prints all sorts of things, so a log may hold what looks like JSON. */
    if (is_serial_log(text) &&
        !(json && (strstr(json, "\"exitbench\"") || strstr(json, "\"fio version\""))))
        return serial_parse(text, records, error);
    if (json) {
        json_t *documents = json_array();
        int status = json_documents(text, documents, error);
        if (!status)
            status = take_documents(documents, records, error);
        json_decref(documents);
        return status;
    }
    if (strstr(text, "kvm_exit") || strstr(text, "kvm_userspace_exit") ||
        strstr(text, "halt_exits"))
        return FAIL(error, STATUS_USAGE,
                    "it is kvm_stat's output, which holds rates and no costs; use: estimate RESULT "
                    "--kvm-stat=LOG");
    if (strstr(text, "exitbench: ") || strstr(text, "counts_mitigation_runs"))
        return FAIL(
            error, STATUS_USAGE,
            "it is a report for people and not the record; give the JSON file that --save writes");
    return vmexit_parse(text, records, error);
}

int results_read(const char *path, struct results *records, struct error *error)
{
    struct bytes text;
    TRY(file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, INPUT_LIMIT_MIB, &text, error));
    int status = results_parse(&text, records, error);
    free(text.data);
    return status ? FAIL(error, status, "%s: %s", path, error->text) : STATUS_OK;
}
