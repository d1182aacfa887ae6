/* iperf3: bits a second at the receiver. A UDP sender's rate can exceed the link's. */
#include "bench/import/iperf/iperf.h"

const char *iperf_server(const char *host, double port)
{
    return port > 0 ? textf("%s %.0f", host, port) : textf("%s", host);
}

const char *iperf_name(const struct iperf_test *test, const char *direction)
{
    const char *name = or_else(test->protocol, "unstarted");

    if (test->streams > 1)
        name = textf("%s/%.0f-streams", name, test->streams);
    if (direction)
        name = textf("%s/%s", name, direction);
    return test->title ? textf("%s [%s]", name, test->title) : name;
}

static void add_rate(struct import *import, const struct iperf_test *test, const char *direction,
                     double rate)
{
    const char *name = iperf_name(test, direction);
    const char *options =
        import_private_option(name, test->options, (struct property){"server", test->server});
    struct row *row = import_row(import, "iperf3", name, options);

    row->unit = "bit/s";
    row->seconds = test->seconds;
    row->variant.title = test->title;
    if (!test->failure && rate > 0 && rate < 1e15)
        import_add_run(row, RATE, rate);
    else
        import_skip_run(
            row, ROW_FAILED,
            or_else(test->failure, "it holds no rate at the receiver; use the client's output"));
}

int iperf_add_test(struct import *import, const struct iperf_test *test)
{
    if (test->is_both_ways) {
        add_rate(import, test, "bidir-forward", test->forward);
        add_rate(import, test, "bidir-reverse", test->backward);
    } else {
        add_rate(import, test, test->is_reverse ? "reverse" : NULL, test->forward);
    }
    return check_row_limit(import->result->rows.count);
}
