/* The lines of perf stat, as text or CSV. */
#include "bench/explain/rates/perf/perf.h"

enum { MAX_WORDS = 24, TIME_DECIMALS = 9 };

/* Seconds, with the decimal mark of any locale. */
static double seconds_in(const char *word)
{
    char *mark;
    double whole = (double)strtoull(word, &mark, 10);

    if (mark == word || (*mark != '.' && *mark != ','))
        return NAN;
    return whole + fraction_after(mark);
}

static bool is_time(const char *word)
{
    const char *fraction =
        match_prefix(word, "#.") ? match_prefix(word, "#.") : match_prefix(word, "#,");

    return fraction && strspn(fraction, DIGITS) == TIME_DECIMALS;
}

/* A count is whole, so a mark in it can only group thousands. Some locales group with spaces. It is
 * the end of the words, and *length becomes that of the rest. */
static int read_count(char **words, size_t *length, double *value)
{
    char digits[64] = "";
    size_t count = *length, first = count - 1;

    while (first > 0 && strlen(words[first]) == 3 && match_prefix(words[first - 1], "#") &&
           strlen(words[first - 1]) <= 3 &&
           !(first == 2 && isalpha((unsigned char)words[0][0]) && !starts_with(words[0], "CPU")))
        first--;
    for (size_t i = first; i < count; i++) {
        for (const char *c = words[i]; *c; c++) {
            bool groups =
                strchr(",.'", *c) && strspn(c + 1, DIGITS) >= 2 && strspn(c + 1, DIGITS) <= 3;
            if (!isdigit((unsigned char)*c) && !groups)
                return REFUSE("'%.40s' is not a count; give the output as perf wrote it", words[i]);
            if (!groups)
                APPEND(digits, "", "%c", *c);
        }
    }
    *value = strtod(digits, NULL);
    *length = first;
    return STATUS_OK;
}

static int read_event_line(struct perf_reader *reader, char **words, size_t at)
{
    bool has_unit = at > 0 && same_text(words[at - 1], "ns");
    size_t first = is_time(words[0]) ? 1 : 0, end = has_unit ? at - 1 : at;
    struct count_line line = {words[at], "", first ? seconds_in(words[0]) : NAN, NAN};

    if (end <= first ||
        (end == at && same_text(words[at], "duration_time") && match_prefix(words[at - 1], "#")))
        return REFUSE("no count stands before '%.60s'; " AS_WRITTEN, words[at]);
    if (ends_with(words[end - 1], "supported>"))
        return REFUSE("perf could not count '%.60s'; run it as root, with KVM loaded", words[at]);
    size_t before_count = end - first;
    if (!ends_with(words[end - 1], "counted>"))
        TRY(read_count(words + first, &before_count, &line.count));
    else
        before_count -= LEAST(before_count, 2); /* "<not counted>" */
    line.place = texts_join(&(struct texts){(const char **)words + first, before_count}, " ");
    return perf_add_count(reader, line);
}

static int read_event(void *self, char *line)
{
    char *words[MAX_WORDS];
    const char *modifiers;
    const char *separators = strstr(line, ";;") || strstr(line, ";ns;") ? ";\" \t" : " \t";

    if (strstr(line, ",,") || strstr(line, ",ns,"))
        separators = ",\" \t";
    size_t count = split_words(line, separators, words, MAX_WORDS);
    for (size_t at = 0; at < LEAST(count, MAX_WORDS); at++) {
        if (perf_event_of(words[at], &modifiers) == EVENTS)
            continue;
        TRY(documents_add_figure(self, "the count"));
        return read_event_line(self, words, at);
    }
    return STATUS_OK;
}

static int read_header(void *self, char *line)
{
    struct perf_reader *reader = self;

    reader->has_start |= line[0] == '#' && reader->period.end == 0;
    if (line[0] == '#')
        return STATUS_OK;
    const char *target = textf("%.*s", (int)strcspn(line, "(:"), line);
    if (reader->target && reader->runs && !same_text(reader->target, target))
        return REFUSE("its runs counted different things; put each in a file of its own");
    reader->target = target;
    reader->has_header = true;
    return STATUS_OK;
}

static int read_elapsed(void *self, char *line)
{
    struct perf_reader *reader = self;

    reader->period.elapsed = seconds_in(line);
    return perf_end_period(reader);
}

static int read_command(void *self, char *line)
{
    documents_add_heading(self, line);
    return STATUS_OK;
}

static const struct line_rule rules[] = {
    {FIRST_LINE, "# started on", read_header},
    {HEAD, "Performance counter stats", read_header},
    {ANYWHERE, "Some events weren't counted|echo [01] > /proc/|perf stat \\.\\.\\.$", NULL},
    {ANYWHERE, "# Table of|# Final result|[0-9.,]+ \\([-+][0-9.,]+\\) #", NULL},
    {ANYWHERE, ".*perf stat", read_command},
    {ANYWHERE, "#.*counts", read_header},
    {SUMMARY, ".*seconds time elapsed", read_elapsed},
    {ANYWHERE, "[0-9.,]+ seconds (user|sys)|# +[0-9]|\\( *[-+0-9. ,]+%|[,;]{2}", NULL},
    {BODY, "([^#].*)?(kvm_(userspace_)?exit|duration_time)", read_event},
    /* Another event's count, as text or as CSV. */
    {BODY,
     ".*[0-9>] +(ns|msec)? {2,}[a-zA-Z]|[0-9<][^ ]*( [a-z>]+)? [a-z][^ ]*( +[[#(].*)?$|"
     ".*  .*[0-9>] [a-zA-Z]+ +[a-zA-Z]|.*[0-9>]\"?[,;][a-zA-Z]*[,;]|[0-9]+[.,][0-9]{9} ",
     NULL},
    {0},
};

int perf_read_text(char *text, double seconds, struct exit_rates *rates)
{
    static const struct grammar grammar = {"perf", rules, BODY, "its counts",
                                           .end = perf_end_output};
    struct perf_reader reader = {.seconds = seconds};

    TRY(documents_read(&reader.documents, &grammar, text));
    return perf_finish(&reader, rates);
}
