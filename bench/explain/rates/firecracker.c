/* Firecracker's metrics: each flush holds the counts since the one before. */
#include "bench/explain/rates/rates.h"

enum { LONGEST_STEP = 150 }; /* it flushes once a minute */

int firecracker_read(const json_t *documents, struct exit_rates *rates)
{
    static const char *const counters[] = {"vcpu.exit_io_in", "vcpu.exit_io_out",
                                           "vcpu.exit_mmio_read", "vcpu.exit_mmio_write"};
    struct timeline timeline = {.longest_step = LONGEST_STEP};

    FOR_EACH_AT(flush_index, flush, documents) {
        double exits = 0, time = get_number(flush, "utc_timestamp_ms") / 1000;
        for (size_t i = 0; i < COUNT(counters); i++)
            exits += get_number(flush, counters[i]);
        if (!(exits >= 0 && time >= 0))
            return REFUSE("JSON document %zu lacks Firecracker's time or its vcpu.exit_* counts; "
                          "give its metrics file unedited",
                          flush_index + 1);
        if (timeline_stamp(&timeline, time, exits))
            return REFUSE("JSON document %zu: %s", flush_index + 1, error_text());
    }
    if (timeline_finish(&timeline, false, rates))
        return STATUS_OK;
    return REFUSE("Firecracker's first flush does not say what time it covers; give a file with "
                  "two in a row");
}
