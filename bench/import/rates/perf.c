/* perf stat, as text, CSV (-x) or JSON (-j), over a whole run or in intervals (-I). */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/import/rates/rates.h"

enum { TO_USERSPACE, ALL_EXITS, DURATION, EVENTS, MAX_WORDS = 24, TIME_DECIMALS = 9 };

static const char *const event_names[] = {"kvm_userspace_exit", "kvm_exit", "duration_time"};

struct reader {
    struct lines lines;
    struct headings headings;
    struct timeline intervals[DURATION];
    double totals[EVENTS]; /* outside intervals; the duration in nanoseconds */
    double elapsed;
    bool seen[EVENTS];
};

bool is_perf_text(const char *text)
{
    return strstr(text, "Performance counter stats") || strstr(text, "kvm:kvm_") ||
           strstr(text, "counts unit events") || strstr(text, ",,kvm_") || strstr(text, ";;kvm_");
}

/* EVENTS if it is none of ours. Sets *modifiers to what follows the name. */
static size_t event_of(const char *word, const char **modifiers)
{
    size_t event = 0;

    if (starts_with(word, "kvm:"))
        word += strlen("kvm:");
    for (; event < EVENTS; event++) {
        *modifiers = after(word, event_names[event]);
        if (*modifiers && strchr(":", **modifiers))
            break;
    }
    return event;
}

/* time is that at the end of its interval, or NAN. count is NAN where nothing ran to be counted. */
static int add_count(struct reader *reader, const char *name, double time, double count,
                     struct error *error)
{
    const char *modifiers;
    size_t event = event_of(name, &modifiers);

    if (event == EVENTS)
        return STATUS_OK;
    if (event != DURATION && strchr(modifiers, 'u') && !strchr(modifiers, 'k'))
        return FAIL(
            error, STATUS_USAGE,
            "perf counted '%.60s' in user mode alone, where it never fires; run perf as root",
            name);
    if (isnan(time) && isnan(count))
        return FAIL(error, STATUS_USAGE, "perf did not count '%.60s'; run it as root with -a",
                    name);
    reader->seen[event] = true;
    if (isnan(time))
        reader->totals[event] += count;
    if (isnan(time) || event == DURATION)
        return STATUS_OK;
    struct timeline *timeline = &reader->intervals[event];
    timeline->longest_step = INFINITY;
    /* Each recording's clock starts at 0. */
    if (!timeline->is_open || time < timeline->time) {
        timeline_break(timeline);
        TRY(timeline_stamp(timeline, 0, 0, error));
    }
    return timeline_stamp(timeline, time, isnan(count) ? 0 : count, error);
}

/* Seconds, with the decimal mark of any locale. */
static double seconds_in(const char *word)
{
    char *mark;
    double whole = (double)strtoull(word, &mark, 10);

    if (mark == word || (*mark != '.' && *mark != ','))
        return NAN;
    return whole + strtod(intern("0.%.*s", (int)strspn(mark + 1, DIGITS), mark + 1), NULL);
}

static bool is_time(const char *word)
{
    const char *fraction = after(word, "#.") ? after(word, "#.") : after(word, "#,");

    return fraction && strspn(fraction, DIGITS) == TIME_DECIMALS;
}

/* A count is whole, so a mark in it can only group thousands. Some locales group with spaces. */
static int read_count(char **words, size_t count, double *value, struct error *error)
{
    char digits[64] = "";
    size_t first = count - 1;

    while (first > 0 && strlen(words[first]) == 3 && after(words[first - 1], "#") &&
           strlen(words[first - 1]) <= 3 &&
           !(first == 2 && isalpha((unsigned char)words[0][0]) && !starts_with(words[0], "CPU")))
        first--;
    for (size_t i = first; i < count; i++) {
        for (const char *c = words[i]; *c; c++) {
            bool groups =
                strchr(",.'", *c) && strspn(c + 1, DIGITS) >= 2 && strspn(c + 1, DIGITS) <= 3;
            if (!isdigit((unsigned char)*c) && !groups)
                return FAIL(error, STATUS_USAGE,
                            "'%.40s' is not a count; give the output as perf wrote it", words[i]);
            if (!groups)
                APPEND(digits, "", "%c", *c);
        }
    }
    *value = strtod(digits, NULL);
    return STATUS_OK;
}

static int read_event_line(struct reader *reader, char **words, size_t at, struct error *error)
{
    size_t first = is_time(words[0]), end = at - (at > 0 && same_text(words[at - 1], "ns"));
    double count = NAN;

    if (end <= first)
        return FAIL(error, STATUS_USAGE,
                    "no count stands before '%.60s'; give the output as perf wrote it", words[at]);
    if (ends_with(words[end - 1], "supported>"))
        return FAIL(error, STATUS_USAGE,
                    "perf could not count '%.60s'; run it as root, with KVM loaded", words[at]);
    if (!ends_with(words[end - 1], "counted>"))
        TRY(read_count(words + first, end - first, &count, error));
    return add_count(reader, words[at], first ? seconds_in(words[0]) : NAN, count, error);
}

static int read_line(struct reader *reader, char *line, struct error *error)
{
    char *words[MAX_WORDS];
    const char *modifiers,
        *separators = strstr(line, ";;") || strstr(line, ";ns;") ? ";\" \t" : " \t";
    bool is_figure = isdigit((unsigned char)line[*line == '"']) || *line == '<' ||
                     after(line, "CPU#") || after(line, "S#");

    if (strstr(line, ",,") || strstr(line, ",ns,"))
        separators = ",\" \t";
    if (strstr(line, "seconds time elapsed")) {
        reader->elapsed += seconds_in(line);
        return STATUS_OK;
    }
    if (!is_figure && !strstr(line, "  kvm")) {
        if (line[0] && !starts_with_any(line, (const char *[]){"#", "```", NULL}))
            heading_add(&reader->headings, line, reader->lines.number);
        return STATUS_OK;
    }
    size_t count = split_words(line, separators, words, MAX_WORDS);
    for (size_t at = 0; at < LEAST(count, MAX_WORDS); at++) {
        if (event_of(words[at], &modifiers) == EVENTS)
            continue;
        TRY(heading_check(&reader->headings, "the count", reader->lines.number, error));
        if (read_event_line(reader, words, at, error))
            return FAIL(error, STATUS_USAGE, "line %zu: %s", reader->lines.number, error->text);
        break;
    }
    return STATUS_OK;
}

static int finish(struct reader *reader, double seconds, struct exit_rates *rates,
                  struct error *error)
{
    size_t event = reader->seen[TO_USERSPACE] ? TO_USERSPACE : ALL_EXITS;
    struct timeline *timeline = &reader->intervals[event];

    if (!reader->seen[event])
        return FAIL(error, STATUS_USAGE,
                    "perf counted neither kvm_userspace_exit nor kvm_exit; use: perf stat -a -e "
                    "kvm:kvm_userspace_exit sleep 10");
    if (reader->totals[DURATION] > 0)
        seconds = reader->totals[DURATION] / 1e9;
    if (!timeline->is_open)
        timeline_add(timeline, reader->totals[event],
                     reader->elapsed > 0 ? reader->elapsed : seconds);
    if (timeline_finish(timeline, event == ALL_EXITS, rates))
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE,
                "perf's output does not say how long it counted; give --time=SECONDS, or run it "
                "with -I 1000 or -e duration_time");
}

int perf_read_text(char *text, double seconds, struct exit_rates *rates, struct error *error)
{
    struct reader reader = {0};
    int status = STATUS_OK;

    reader.lines.rest = text;
    for (char *line; !status && (line = next_line(&reader.lines));)
        status = read_line(&reader, skip_stamp(line), error);
    headings_free(&reader.headings);
    return status ? status : finish(&reader, seconds, rates, error);
}

int perf_read_json(const json_t *documents, double seconds, struct exit_rates *rates,
                   struct error *error)
{
    struct reader reader = {0};

    FOR_EACH(line, documents) {
        const char *text = get_text(line, "counter-value");
        double count = after(text, "#") ? strtod(text, NULL) : NAN;
        TRY(add_count(&reader, get_text(line, "event"), fabs(get_number(line, "interval")), count,
                      error));
    }
    return finish(&reader, seconds, rates, error);
}
