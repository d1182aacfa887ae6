/* Decides what kind of exit rates a file holds. */
#include "bench/explain/rates/rates.h"

static int take(const struct input *input, double seconds, struct exit_rates *rates,
                struct results *records)
{
    const char *source = rates_source(input);

    if (json_array_size(input->documents)) {
        if (same_text(source, "Firecracker"))
            return firecracker_read(input->documents, rates);
        if (source)
            return perf_read_json(input->documents, seconds, rates);
        FOR_EACH(record, input->documents) {
            TRY(saved_read(record, records));
        }
        return STATUS_OK;
    }
    TRY(refuse_unread_format(input->text));
    if (same_text(source, "virsh domstats"))
        return domstats_read(input->text, seconds, rates);
    if (same_text(source, "perf stat"))
        return perf_read_text(input->text, seconds, rates);
    return kvm_stat_read(input->text, rates);
}

int rates_parse(struct bytes *text, double seconds, struct exit_rates *rates,
                struct results *records)
{
    struct input input;
    int status = input_open(&input, text);

    if (!status)
        status = take(&input, seconds, rates, records);
    json_decref(input.documents);
    return status;
}

int rates_read(const char *path, double seconds, struct exit_rates *rates, struct results *records)
{
    SCOPED(bytes) text = {0};

    TRY(input_read(path, &text));
    int status = rates_parse(&text, seconds, rates, records);
    return status ? FAIL(status, "%s: %s", path, error_text()) : STATUS_OK;
}
