/* iperf3 --json: bits a second at the receiver. A UDP sender's rate can exceed the link's. */
#include <strings.h>

#include "bench/import/readers.h"
#include "host-vmm/base/text.h"

static const char *protocol(const json_t *start)
{
    static const char *const known[] = {"tcp", "udp", "sctp"};
    for (size_t i = 0; i < COUNT(known); i++)
        if (strcasecmp(get_text(start, "test_start.protocol"), known[i]) == 0)
            return known[i];
    return NULL;
}

static struct row *row_for(struct import *import, const json_t *start, const char *direction)
{
    char name[80] = "";
    APPEND(name, "", "%s", protocol(start) ? protocol(start) : "unstarted");
    if (get_number(start, "test_start.num_streams") > 1)
        APPEND(name, "/", "%.0f-streams", get_number(start, "test_start.num_streams"));
    if (direction)
        APPEND(name, "/", "%s", direction);
    struct row *row = import_row(import, "iperf3", name);
    row->unit = "bit/s";
    return row;
}

static void add_rate(struct import *import, const json_t *start, const char *direction, double rate)
{
    if (rate > 0 && rate < 1e15)
        import_add_run(row_for(import, start, direction), RATE, rate);
    else
        import_skip_run(row_for(import, start, direction), ROW_FAILED,
                        "it holds no rate at the receiver; use the client's output");
}

/* Older versions give UDP only the sender's rate and the share that was lost. */
static double udp_received(const json_t *sum)
{
    return get_number(sum, "bits_per_second") *
           (get_field(sum, "sender") && !get_flag(sum, "sender")
                ? 1
                : 1 - get_number(sum, "lost_percent") / 100);
}

static int add_run(struct import *import, const json_t *start, const json_t *end,
                   struct error *error)
{
    if (!protocol(start))
        return FAIL(
            error, STATUS_USAGE,
            "field \"test_start.protocol\" is not TCP, UDP or SCTP; give iperf3's output unedited");
    /* By stream, because some versions repeat the totals' keys for the second direction. */
    double by_sender[2] = {0, 0};
    size_t streams[2] = {0, 0};
    FOR_EACH(stream, get_field(end, "streams")) {
        const json_t *udp = get_field(stream, "udp");
        bool sends = get_flag(udp ? udp : get_field(stream, "sender"), "sender");
        streams[sends]++;
        by_sender[sends] +=
            udp ? udp_received(udp) : get_number(stream, "receiver.bits_per_second");
    }
    if (get_field(end, "sum_received_bidir_reverse")) {
        add_rate(import, start, "bidir-forward", get_number(end, "sum_received.bits_per_second"));
        add_rate(import, start, "bidir-reverse",
                 get_number(end, "sum_received_bidir_reverse.bits_per_second"));
    } else if (streams[0] && streams[1]) {
        add_rate(import, start, "bidir-forward", by_sender[1]);
        add_rate(import, start, "bidir-reverse", by_sender[0]);
    } else {
        add_rate(import, start, get_number(start, "test_start.reverse") > 0 ? "reverse" : NULL,
                 get_field(end, "sum_received") ? get_number(end, "sum_received.bits_per_second")
                                                : udp_received(get_field(end, "sum")));
    }
    return STATUS_OK;
}

static int add_runs(struct import *import, const json_t *documents, struct error *error)
{
    const json_t *start = NULL; /* of a --json-stream run that has not ended */
    FOR_EACH(document, documents) {
        const char *problem =
            get_text(document, text_is(document, "event", "error") ? "data" : "error");
        if (problem[0]) {
            import_skip_run(row_for(import, start ? start : get_field(document, "start"), NULL),
                            ROW_FAILED, problem);
            start = NULL;
        } else if (text_is(document, "event", "start")) {
            if (start)
                break;
            start = get_field(document, "data");
        } else if (text_is(document, "event", "end") && start) {
            TRY(add_run(import, start, get_field(document, "data"), error));
            start = NULL;
        } else if (get_field(document, "start.test_start") && get_field(document, "end")) {
            TRY(add_run(import, get_field(document, "start"), get_field(document, "end"), error));
        } else if (!get_field(document, "event")) {
            return FAIL(
                error, STATUS_USAGE,
                "JSON document %zu lacks iperf3's \"start\" or \"end\"; give its output unedited",
                document_index + 1);
        }
    }
    if (start || !import->result->rows.count)
        return FAIL(
            error, STATUS_USAGE,
            "a run's events stop before its \"end\", so the file is cut short; copy it again");
    return STATUS_OK;
}

int iperf_import(const json_t *documents, struct results *records, struct error *error)
{
    struct import import;
    import_open(&import, "iperf3");
    return import_close(&import, records, add_runs(&import, documents, error));
}
