/* Reads iperf3's default output, whose figures are in the lines that end in "receiver". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/import/iperf/iperf.h"

enum { FORWARD, BACKWARD, WAYS, MAX_WORDS = 16 };

struct way {
    double streams, sum_of_streams, printed_sum;
};

struct reader {
    struct import import;
    struct lines lines;
    struct headings headings;
    struct iperf_test test;
    struct way ways[WAYS];
    const char *server, *first_server;
    double datagram, first_datagram; /* bytes, to the three digits that the text gives */
    bool is_open, has_summary;
    bool quotes_server; /* --get-server-output repeats the test */
};

bool is_iperf_text(const char *text)
{
    return strstr(text, "bits/sec") || strstr(text, "Bytes/sec") || strstr(text, "iperf3: error") ||
           strstr(text, "Connecting to host ");
}

/* The text does not state these as options, so tests that differ in them cannot be kept apart. */
static int check_alike(struct reader *reader, struct error *error)
{
    reader->first_server = reader->first_server ? reader->first_server : reader->server;
    reader->first_datagram = reader->first_datagram > 0 ? reader->first_datagram : reader->datagram;
    if (reader->server != reader->first_server && !reader->test.title)
        return FAIL(
            error, STATUS_USAGE,
            "line %zu: its tests ran against different servers; put each in a file of its own",
            reader->lines.number);
    if (fabs(reader->datagram / reader->first_datagram - 1) > 0.05 && !reader->test.title)
        return FAIL(error, STATUS_USAGE,
                    "line %zu: its UDP tests have different datagram sizes; put each in a file of "
                    "its own, or use: iperf3 --json",
                    reader->lines.number);
    return STATUS_OK;
}

static int finish_test(struct reader *reader, struct error *error)
{
    struct iperf_test *test = &reader->test;
    const struct way *ways = reader->ways;

    if (reader->is_open && !reader->has_summary && !test->failure)
        return FAIL(error, STATUS_USAGE,
                    "line %zu: a test of iperf3 has no summary that names its receiver, so it is "
                    "cut short or from a version before 3.2; use: iperf3 --json",
                    reader->lines.number);
    test->streams = ways[FORWARD].streams;
    test->forward =
        ways[FORWARD].printed_sum > 0 ? ways[FORWARD].printed_sum : ways[FORWARD].sum_of_streams;
    test->backward =
        ways[BACKWARD].printed_sum > 0 ? ways[BACKWARD].printed_sum : ways[BACKWARD].sum_of_streams;
    if (reader->is_open) {
        TRY(check_alike(reader, error));
        TRY(heading_check(&reader->headings,
                          iperf_name(test, test->is_reverse     ? "reverse"
                                           : test->is_both_ways ? "bidir"
                                                                : NULL),
                          reader->lines.number, error));
        iperf_add_test(&reader->import, test);
    }
    *test = (struct iperf_test){0};
    memset(reader->ways, 0, sizeof(reader->ways));
    reader->is_open = reader->has_summary = reader->quotes_server = false;
    return STATUS_OK;
}

/* Bits go by thousands, and bytes by 1,024. */
static double bits_a_second(const char *number, const char *unit)
{
    static const char prefixes[] = "KMGT";
    const char *prefix = strchr(prefixes, unit[0]);
    bool in_bytes = ends_with(unit, "Bytes/sec");
    double value;

    if (!parse_plain_number(number, &value))
        return NAN;
    return value * (in_bytes ? 8 : 1) *
           pow(in_bytes ? 1024 : 1000, prefix ? (double)(prefix - prefixes + 1) : 0);
}

static int read_summary(struct reader *reader, char *line, struct error *error)
{
    bool is_sum = starts_with(line, "[SUM]"), received = ends_with(line, "receiver");
    struct way *way =
        &reader->ways[strstr(line, "[RX-C]") || strstr(line, "[TX-S]") ? BACKWARD : FORWARD];
    char *words[MAX_WORDS];
    double rate = NAN, bytes = NAN;

    reader->is_open = reader->has_summary = true;
    reader->test.is_both_ways |= strstr(line, "X-C]") || strstr(line, "X-S]");
    reader->test.protocol = strstr(line, " ms ") ? "udp" : "tcp";
    size_t count = split_words(line, " \t", words, MAX_WORDS);
    for (size_t i = 1; i < LEAST(count, MAX_WORDS); i++) {
        if (ends_with(words[i], "/sec"))
            rate = bits_a_second(words[i - 1], words[i]);
        if (ends_with(words[i], "Bytes"))
            bytes = bits_a_second(words[i - 1], intern("%s/sec", words[i])) / 8;
        if (after(words[i], "#/#") && !received && bytes > 0)
            reader->datagram = bytes / strtod(after(words[i], "#/"), NULL);
    }
    if (isnan(rate))
        return FAIL(error, STATUS_USAGE,
                    "line %zu: it has no rate such as 9.41 Gbits/sec; give iperf3's output as it "
                    "was written",
                    reader->lines.number);
    if (received && is_sum) {
        way->printed_sum = rate;
    } else if (received) {
        way->streams++;
        way->sum_of_streams += rate;
    }
    return STATUS_OK;
}

/* --title puts itself and two spaces before every line. */
static char *take_title(char *line, const char **title)
{
    static const char *const starts[] = {
        "[", "Connecting to", "Reverse mode", "iperf Done", "- - -", "Server output", NULL};
    char *end = strstr(line, ":  ");

    if (!end || !starts_with_any(end + strspn(end, ": "), starts))
        return line;
    *title = intern("%.*s", (int)(end - line), line);
    return end + strspn(end, ": ");
}

static int read_line(struct reader *reader, char *line, struct error *error)
{
    static const char *const own[] = {"- - -",
                                      "---",
                                      "Server listening",
                                      "iperf ",
                                      "Linux ",
                                      "Time: ",
                                      "Control connection",
                                      "Setting UDP",
                                      "warning: ",
                                      "```",
                                      NULL};
    const char *title = NULL;

    line = take_title(line, &title);
    bool opens = starts_with(line, "Connecting to host") ||
                 (starts_with(line, "Accepted connection") && !reader->quotes_server);
    bool is_header = starts_with(line, "[ ID]") && reader->has_summary && !reader->quotes_server;
    if (opens || is_header || starts_with(line, "iperf Done"))
        TRY(finish_test(reader, error));
    reader->is_open |= opens;
    if (starts_with(line, "Connecting to host"))
        reader->server = intern("%.*s", (int)strcspn(line, ","), line);
    reader->quotes_server |= starts_with(line, "Server output");
    reader->test.is_reverse |= starts_with(line, "Reverse mode");
    if (title && !starts_with(line, "iperf Done"))
        reader->test.title = title;
    if (starts_with(line, "iperf3: ") && !starts_with(line, "iperf3: interrupt - the server")) {
        reader->is_open = true;
        reader->test.failure = intern("%s", line + strlen("iperf3: "));
        return finish_test(reader, error);
    }
    if (reader->quotes_server)
        return STATUS_OK;
    if (line[0] == '[' && (ends_with(line, "receiver") || ends_with(line, "sender")))
        return read_summary(reader, line, error);
    if (reader->is_open || !line[0] || line[0] == '[' || starts_with_any(line, own))
        return STATUS_OK;
    heading_add(&reader->headings, line, reader->lines.number);
    return STATUS_OK;
}

static int read_all(struct reader *reader, struct error *error)
{
    for (char *line; (line = next_line(&reader->lines));) {
        /* Pasted summaries have no last line of their own, so whatever follows one ends it. */
        line = skip_stamp(line);
        if (reader->has_summary && !reader->quotes_server && line[0] && !strchr(line, '[') &&
            !strstr(line, "CPU Util") && !strstr(line, "_congestion") &&
            !strstr(line, "Server output") && !strstr(line, "iperf3: ") &&
            !(reader->test.title && starts_with(line, reader->test.title)))
            TRY(finish_test(reader, error));
        TRY(read_line(reader, line, error));
    }
    TRY(finish_test(reader, error));
    if (!reader->import.result->rows.count)
        return FAIL(error, STATUS_USAGE,
                    "it has no summary line of iperf3 that ends in 'receiver'; give its whole "
                    "output, or use: iperf3 --json");
    return STATUS_OK;
}

int iperf_read_text(char *text, struct results *records, struct error *error)
{
    struct reader reader = {0};

    reader.lines.rest = text;
    import_open(&reader.import, "iperf3");
    int status = read_all(&reader, error);
    headings_free(&reader.headings);
    return import_close(&reader.import, records, status);
}
