/* Reads iperf3's default output, whose figures are in the lines that end in "receiver". */
#include "bench/import/iperf/iperf.h"

#define LATE_SECONDS 0.1 /* a server sees the end of a test a round trip after the client */

enum { FORWARD, BACKWARD, WAYS, MAX_WORDS = 16 };

struct way {
    double streams, receivers, sum_of_streams, printed_sum;
    double last_digit; /* what the second decimal of a rate is worth */
};

struct reader {
    struct documents documents;
    struct import *import;
    const char *title;               /* of the current line */
    double datagram, first_datagram; /* bytes, to the three digits that the text gives */
    bool quotes_server;              /* --get-server-output repeats the test */
    /* Of the current test: */
    struct iperf_test test;
    double duration; /* by the summary's first line */
    struct way ways[WAYS];
    struct index seen; /* streams, and lines of the summary */
};

bool is_iperf_text(const char *text)
{
    return strstr(text, "bits/sec") || strstr(text, "Bytes/sec") || strstr(text, "iperf3: error") ||
           strstr(text, "Connecting to host ");
}

/* NAN if the streams disagree with their sum, or if some are missing. */
static double received(const struct way *way)
{
    double rounding = 0.02 * way->printed_sum + way->receivers * way->last_digit;

    if (way->receivers == 0)
        return way->printed_sum;
    if (way->receivers == 1 && way->streams == 1 && way->printed_sum == 0)
        return way->sum_of_streams;
    bool agrees =
        way->receivers == way->streams && fabs(way->sum_of_streams - way->printed_sum) <= rounding;
    return agrees ? way->printed_sum : NAN;
}

static int end_test(void *self)
{
    struct reader *reader = self;
    struct iperf_test test = reader->test;

    test.streams = reader->ways[FORWARD].receivers;
    test.forward = received(&reader->ways[FORWARD]);
    test.backward = received(&reader->ways[BACKWARD]);
    /* A test that is limited by bytes ends at any time, and one that is timed on a whole second. */
    if (reader->duration > 0 && fabs(reader->duration - round(reader->duration)) <= LATE_SECONDS)
        test.options = with_option(test.options, textf("duration=%.0f", reader->duration));
    reader->duration = 0;
    reader->test = (struct iperf_test){0};
    memset(reader->ways, 0, sizeof(reader->ways));
    index_free(&reader->seen);
    bool lacks_a_way = test.forward == 0 || (test.is_both_ways && test.backward == 0);
    if (!test.failure &&
        (isnan(test.forward + test.backward) || (lacks_a_way && test.is_unfinished)))
        return REFUSE("a test's streams are missing from its summary or do not add up to its "
                      "[SUM], so it is cut short or edited; copy it again");
    reader->first_datagram = reader->first_datagram > 0 ? reader->first_datagram : reader->datagram;
    if (fabs(reader->datagram / reader->first_datagram - 1) > 0.05 && !test.title)
        return REFUSE("its UDP tests have different datagram sizes; put each in a file of its own, "
                      "or use: iperf3 --json");
    const char *direction = test.is_both_ways ? "bidir" : NULL;
    TRY(documents_add_figure(self, iperf_name(&test, test.is_reverse ? "reverse" : direction)));
    return iperf_add_test(reader->import, &test);
}

static int read_setting(void *self, char *line)
{
    struct reader *reader = self;
    struct iperf_test *test = &reader->test;

    const char *host = or_else(match_prefix(line, "Connecting to host "),
                               match_prefix(line, "Accepted connection from "));
    /* A server's output names the client's port, which is new for each test. */
    const char *port = match_prefix(line, "Connecting to host ~ port ");

    if (host)
        test->server = iperf_server(textf("%.*s", (int)strcspn(host, ","), host),
                                    port ? strtod(port, NULL) : 0);
    if (starts_with(line, "Connecting") || starts_with(line, "iperf Done"))
        test->is_unfinished = starts_with(line, "Connecting");
    if (starts_with(line, "Starting Test") || starts_with(line, "Target Bitrate"))
        remark(&test->options, "%s", strchr(line, ':') + 2);
    test->is_reverse |= starts_with(line, "Reverse mode");
    reader->quotes_server |= starts_with(line, "Server output");
    return STATUS_OK;
}

static int read_failure(void *self, char *line)
{
    struct reader *reader = self;

    reader->test.failure = textf("%s", line + strlen("iperf3: "));
    reader->test.title = or_else(reader->test.title, reader->title);
    TRY(documents_restart(self));
    reader->documents.stage = ANYWHERE;
    return STATUS_OK;
}

/* Pasted summaries have no last line of their own, so the next header ends them. */
static int read_header(void *self, char *line)
{
    struct documents *documents = self;

    (void)line;
    if (documents->stage == SUMMARY) {
        TRY(documents_restart(self));
        documents->stage = ANYWHERE;
    }
    return STATUS_OK;
}

/* Bits go by thousands, and bytes by 1,024. */
static double in_bits(const char *number, const char *unit)
{
    bool in_bytes = strstr(unit, "Bytes") != NULL;
    double value;

    if (!parse_plain_number(number, &value))
        return NAN;
    return scaled_number(textf("%s%s", number, unit), in_bytes ? 1024 : 1000) * (in_bytes ? 8 : 1);
}

static int read_rate(void *self, char *line)
{
    struct reader *reader = self;
    bool is_sum = starts_with(line, "[SUM]"), is_received = ends_with(line, "receiver");
    size_t index = strstr(line, "[RX-C]") || strstr(line, "[TX-S]") ? BACKWARD : FORWARD;
    const char *stream = textf("%zu %.*s", index, (int)strcspn(line, "]"), line);
    const char *end = textf("%s %d", stream, is_received);
    struct way *way = &reader->ways[index];
    char *words[MAX_WORDS];
    double rate = NAN, bits = NAN;

    bool is_repeat = reader->documents.stage == SUMMARY && index_find(&reader->seen, end);
    if (is_repeat && (reader->test.server || (is_sum && way->streams > 0)))
        return REFUSE("the test has this line twice; remove the repeat");
    if (is_repeat)
        TRY(documents_restart(self));
    if (!is_sum && !index_repeats(&reader->seen, stream))
        way->streams++;
    if (reader->documents.stage != SUMMARY)
        return STATUS_OK;
    index_repeats(&reader->seen, end);
    reader->test.title = reader->title;
    reader->test.is_both_ways |= strstr(line, "X-C]") || strstr(line, "X-S]");
    reader->test.protocol = strstr(line, " ms ") ? "udp" : "tcp";
    size_t count = split_words(line, " \t", words, MAX_WORDS);
    for (size_t i = 1; i < LEAST(count, MAX_WORDS); i++) {
        if (ends_with(words[i], "/sec")) {
            rate = in_bits(words[i - 1], words[i]);
            way->last_digit = in_bits("0.01", words[i]);
        }
        if (same_text(words[i], "sec") && match_prefix(words[i - 1], "#.#-") &&
            reader->duration == 0)
            reader->duration = strtod(match_prefix(words[i - 1], "#.#-"), NULL);
        if (ends_with(words[i], "Bytes"))
            bits = in_bits(words[i - 1], words[i]);
        if (match_prefix(words[i], "#/#") && !is_received && bits > 0)
            reader->datagram = bits / 8 / strtod(match_prefix(words[i], "#/"), NULL);
    }
    if (isnan(rate))
        return REFUSE(
            "it has no rate such as 9.41 Gbits/sec; give iperf3's output as it was written");
    if (is_received && is_sum) {
        way->printed_sum += rate;
    } else if (is_received) {
        way->receivers++;
        way->sum_of_streams += rate;
    }
    return STATUS_OK;
}

/* --title puts itself and two spaces before every line, and so before the first. */
static char *strip(void *self, char *line)
{
    static const char *const starts[] = {
        "[", "Connecting to", "Reverse mode", "iperf ", "- - -", "Time: ", NULL};
    struct reader *reader = self;
    char *text = skip_stamp(line), *end = strstr(text, ":  ");

    if (end && starts_with_any(end + strspn(end, ": "), starts))
        reader->title = textf("%.*s", (int)(end - text), text);
    else if (starts_with_any(text, starts) && !reader->quotes_server)
        reader->title = NULL;
    while (reader->title && starts_with(text, textf("%s:", reader->title)))
        text = text_trim(text + strlen(reader->title) + 1);
    reader->quotes_server &=
        !starts_with(text, "iperf Done") && !starts_with(text, "Connecting to");
    return reader->quotes_server ? strchr(text, '\0') : text;
}

static const struct line_rule rules[] = {
    {FIRST_LINE, "Connecting to host |Accepted connection from ", read_setting},
    {HEAD, "Reverse mode|(Starting Test|Target Bitrate): .", read_setting},
    {SUMMARY, "\\[.*(sender|receiver)$", read_rate},
    {BODY, "\\[( *[0-9]+|SUM)\\].* sec .*/sec", read_rate},
    {ANYWHERE, "\\[ ID\\]", read_header},
    {ANYWHERE, "iperf Done|Server output", read_setting},
    {ANYWHERE,
     "\\[( *[0-9]+|SUM)\\]|- - -|---|Server listening|iperf |Linux |Time: |Control connection|"
     "Setting UDP|warning: |CPU Util|(snd|rcv)_tcp_congestion|iperf3: interrupt - the server",
     NULL},
    {SUMMARY, "iperf3: ", read_failure},
    {INSIDE, "Cookie: |TCP MSS: |Test Complete|(SND|RCV)BUF|Congestion|\\.\\.\\.|\\[\\.\\.\\.\\]",
     NULL},
    {0},
};

int iperf_read_text(const struct input *input, struct import *import)
{
    static const struct grammar grammar = {
        "iperf3", rules,
        SUMMARY,  "a summary that names its receiver (as --json and versions from 3.2 do)",
        strip,    .end = end_test};
    struct reader reader = {.import = import};
    TRY(documents_read(&reader.documents, &grammar, input->text));
    if (!import->result->rows.count)
        return REFUSE("it has no summary line of iperf3 that ends in 'receiver'; give its whole "
                      "output, or use: iperf3 --json");
    return STATUS_OK;
}
