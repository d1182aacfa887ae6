/* Decides what kind of result a file holds. */
#include "bench/import/paste.h"
#include "bench/import/readers.h"

#define VMEXIT "kvm-unit-tests"

static int take_documents(const struct input *input, struct results *records)
{
    const json_t *first = json_array_get(input->documents, 0);

    if (get_field(first, "fio version"))
        return import_read("fio", fio_read_json, input, records);
    if (get_field(first, "start") || get_field(first, "event"))
        return import_read("iperf3", iperf_read_json, input, records);
    FOR_EACH(record, input->documents) {
        TRY(saved_read(record, records));
    }
    return STATUS_OK;
}

/* Results among prose, which may well mention another tool. */
static bool is_mail_with_results(const char *text)
{
    SCOPED_POINTER(char) copy = text_copy(text);
    struct results found = {0};
    int status = QUIETLY(import_read(VMEXIT, vmexit_read, &(struct input){.text = copy}, &found));
    return !status && found.items[0]->lines_left_out > 0;
}

static int take(const struct input *input, struct results *records)
{
    char *text = input->text;
    bool is_json = json_array_size(input->documents) > 0;
    bool is_mixed = (is_serial_log(text) && is_qr_text(text)) ||
                    (is_paste(text) && (is_serial_log(text) || is_qr_text(text)));

    if (!is_json && is_mixed)
        return REFUSE(
            "it mixes a serial log, QR pages or a pasted block; put each in a file of its own");
    if (!is_json && is_paste(text))
        return paste_read(text, records);
    if (!is_json && is_serial_log(text))
        return serial_parse(text, records);
    if (!is_json && is_qr_text(text))
        return qr_parse(text, records);
    int status = is_json ? STATUS_OK : refuse_unread_format(text);
    if (!is_json && (status || rates_source(input)) && is_mail_with_results(text))
        return import_read(VMEXIT, vmexit_read, input, records);
    TRY(status);
    if (rates_source(input))
        return REFUSE("it is the output of %s, which holds rates and no costs; use: estimate "
                      "RESULT --rates=FILE",
                      rates_source(input));
    if (is_json)
        return take_documents(input, records);
    if (is_fio_text(text) && is_iperf_text(text))
        return REFUSE("it holds the output of both fio and iperf3; put each in a file of its own");
    if (is_fio_text(text))
        return import_read("fio", fio_read_text, input, records);
    if (is_iperf_text(text))
        return import_read("iperf3", iperf_read_text, input, records);
    return import_read(VMEXIT, vmexit_read, input, records);
}

int results_parse(struct bytes *bytes, struct results *records)
{
    struct input input;
    int status = input_open(&input, bytes);

    if (!status)
        status = take(&input, records);
    json_decref(input.documents);
    return status;
}

int results_read(const char *path, struct results *records)
{
    SCOPED(bytes) text = {0};

    TRY(input_read(path, &text));
    int status = results_parse(&text, records);
    return status ? FAIL(status, "%s: %s", path, error_text()) : STATUS_OK;
}
