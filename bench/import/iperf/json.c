/* iperf3 --json, --json-stream, and the two together (--json-stream-full-output). */

#include "bench/import/iperf/iperf.h"

static struct iperf_test describe(const json_t *start, const json_t *document)
{
    static const char *const protocols[] = {"tcp", "udp", "sctp"};
    static const char *const in_name[] = {"num_streams", "reverse",        "bidir",
                                          "blksize",     "target_bitrate", NULL};
    json_t *asked = get_field(start, "test_start"), *value;
    const char *key;
    const char *host =
        or_else(get_text(start, "connecting_to.host"), get_text(start, "accepted_connection.host"));
    struct iperf_test test = {.title = or_else(textf("%s", get_text(document, "title")), NULL),
                              .server = iperf_server(host, get_number(start, "connecting_to.port")),
                              .streams = get_number(asked, "num_streams"),
                              .is_reverse = get_number(asked, "reverse") > 0};

    for (size_t i = 0; i < COUNT(protocols); i++)
        if (strcasecmp(get_text(asked, "protocol"), protocols[i]) == 0)
            test.protocol = protocols[i];
    if (get_number(asked, "blksize") > 0)
        test.options = textf("length=%.0f", get_number(asked, "blksize"));
    if (test.options && get_number(asked, "target_bitrate") > 0)
        test.options = textf("%s bitrate=%.0f", test.options, get_number(asked, "target_bitrate"));
    json_object_foreach(asked, key, value) {
        if (test.options && json_number_value(value) != 0 && !is_one_of(key, in_name))
            test.options = textf("%.500s %s=%g", test.options, key, json_number_value(value));
    }
    return test;
}

/* Before 3.11, UDP has only the rate that was sent and the share that was lost, on either side. */
static double udp_received(const json_t *sum)
{
    return get_number(sum, "bits_per_second") * (1 - get_number(sum, "lost_percent") / 100);
}

static int add_test(struct import *import, struct iperf_test test, const json_t *end)
{
    /* By stream, because some versions repeat the totals' keys for the second direction. */
    double by_sender[2] = {0, 0};
    size_t streams[2] = {0, 0};

    if (!test.protocol)
        return REFUSE(
            "field \"test_start.protocol\" is not TCP, UDP or SCTP; give iperf3's output unedited");
    FOR_EACH(stream, get_field(end, "streams")) {
        const json_t *udp = get_field(stream, "udp");
        bool sends = get_flag(udp ? udp : get_field(stream, "sender"), "sender");
        streams[sends]++;
        by_sender[sends] +=
            udp ? udp_received(udp) : get_number(stream, "receiver.bits_per_second");
    }
    test.forward = get_field(end, "sum_received") ? get_number(end, "sum_received.bits_per_second")
                                                  : udp_received(get_field(end, "sum"));
    test.seconds =
        get_number(end, get_field(end, "sum_received") ? "sum_received.seconds" : "sum.seconds");
    test.backward = get_number(end, "sum_received_bidir_reverse.bits_per_second");
    test.is_both_ways = get_field(end, "sum_received_bidir_reverse") != NULL;
    if (!test.is_both_ways && streams[0] && streams[1]) {
        test.is_both_ways = true;
        test.forward = by_sender[1];
        test.backward = by_sender[0];
    }
    return iperf_add_test(import, &test);
}

/* The whole document that follows a test's events is the same test again. */
static bool is_repeated_by(const json_t *start, const json_t *next)
{
    return start && get_field(next, "start") &&
           text_is(next, "start.cookie", get_text(start, "cookie"));
}

int iperf_read_json(const struct input *input, struct import *import)
{
    const json_t *start = NULL; /* of a --json-stream run that has not ended */

    FOR_EACH_AT(document_index, document, input->documents) {
        const char *problem =
            get_text(document, text_is(document, "event", "error") ? "data" : "error");
        struct iperf_test test = describe(start ? start : get_field(document, "start"), document);
        if (problem[0]) {
            test.failure = problem;
            TRY(iperf_add_test(import, &test));
            start = NULL;
        } else if (text_is(document, "event", "start")) {
            if (start)
                break;
            start = get_field(document, "data");
        } else if (text_is(document, "event", "end") && start) {
            if (!is_repeated_by(start, json_array_get(input->documents, document_index + 1)))
                TRY(add_test(import, test, get_field(document, "data")));
            start = NULL;
        } else if (get_field(document, "start.test_start") && get_field(document, "end")) {
            TRY(add_test(import, test, get_field(document, "end")));
        } else if (!get_field(document, "event")) {
            return REFUSE(
                "JSON document %zu lacks iperf3's \"start\" or \"end\"; give its output unedited",
                document_index + 1);
        }
    }
    if (start || !import->result->rows.count)
        return REFUSE(
            "a run's events stop before its \"end\", so the file is cut short; copy it again");
    return STATUS_OK;
}
