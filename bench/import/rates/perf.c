/* perf stat, as text, CSV (-x) or JSON (-j), over a whole run or in intervals (-I). */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "bench/import/rates/rates.h"

enum { TO_USERSPACE, ALL_EXITS, DURATION, EVENTS, MAX_WORDS = 24, TIME_DECIMALS = 9 };

static const char *const event_names[] = {"kvm_userspace_exit", "kvm_exit", "duration_time"};

#define START_DELAY 0.005 /* seconds */
#define AS_WRITTEN "give the output as perf wrote it"

/* One start of perf, or one interval of it. Each thread, CPU or core has each event once. */
struct period {
    double counts[EVENTS]; /* the duration in nanoseconds */
    bool is_listed[EVENTS], is_counted[EVENTS];
    double end;     /* of an interval, on perf's clock; else 0 */
    double elapsed; /* since the interval before, or as the last line of a run gives it, or 0 */
    struct index lines;
    size_t places; /* threads, CPUs or cores with a count of exits */
    bool has_places;
    bool has_threads; /* of which perf may leave the idle ones out */
};

struct reader {
    struct documents documents;
    struct period period;
    const char *target; /* that the first header names */
    bool has_header;    /* the current run has one */
    struct timeline timelines[DURATION];
    double seconds;                /* from --time, for one run that does not say */
    double clock;                  /* at the end of the interval before; 0 at a start */
    LIST(struct period) intervals; /* of the recording that is being read */
    bool has_start;                /* the recording has perf's opening lines */
    bool is_listed[EVENTS];
    size_t runs, untimed_runs;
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

static void add_period(struct reader *reader, const struct period *period, double seconds)
{
    for (size_t event = 0; event < DURATION; event++)
        if (period->is_listed[event])
            timeline_add(&reader->timelines[event], period->counts[event], seconds);
}

/*
 * An interval is left out if lines were cut from it, or before it. In the second case it is much
 * longer than the usual one, which the last does not set, since that can be short.
 */
static int end_recording(struct reader *reader, struct error *error)
{
    size_t count = reader->intervals.count, places = 0;
    double usual = INFINITY;

    EACH(interval, reader->intervals) {
        places = MOST(places, interval.places);
        if (count == 2 || interval_at + 1 < count)
            usual = fmin(usual, interval.elapsed);
    }
    if (count == 1 && (!reader->has_start || places))
        return FAIL(error, STATUS_USAGE,
                    "it has one interval, and the start or the end of perf's output may be cut; "
                    "give it from its first line, with two intervals or more");
    EACH(interval, reader->intervals) {
        bool is_inner = interval_at > 0 && interval_at + 1 < count;
        double stated = interval.counts[DURATION] / 1e9;
        if (stated > 1.5 * interval.elapsed)
            return FAIL(
                error, STATUS_USAGE,
                "the interval that ends at %.3f s is longer than the time since the one before, so "
                "recordings are mixed; put each in a file of its own",
                interval.end);
        if (interval.places < places && !(interval.has_threads && is_inner))
            continue;
        if (stated > 0 || interval.elapsed <= 1.5 * usual || (count == 2 && interval_at == 1))
            add_period(reader, &interval, stated > 0 ? stated : interval.elapsed);
    }
    reader->intervals.count = 0;
    reader->clock = 0;
    reader->has_start = false;
    return STATUS_OK;
}

static int end_period(struct reader *reader, struct error *error)
{
    struct period period = reader->period;
    double seconds = period.elapsed > 0 ? period.elapsed : period.counts[DURATION] / 1e9;

    index_free(&reader->period.lines);
    reader->period = (struct period){0};
    if (period.end > 0) {
        period.elapsed = period.end - reader->clock;
        PUSH(reader->intervals, period);
        reader->clock = period.end;
        return STATUS_OK;
    }
    if (!period.is_listed[TO_USERSPACE] && !period.is_listed[ALL_EXITS])
        return STATUS_OK;
    size_t event = period.is_listed[TO_USERSPACE] ? TO_USERSPACE : ALL_EXITS;
    if (!period.is_counted[event])
        return FAIL(error, STATUS_USAGE, "perf did not count '%s'; run it as root with -a",
                    event_names[event]);
    if (period.places && reader->has_header != (period.elapsed > 0))
        return FAIL(
            error, STATUS_USAGE,
            "a run with counts for several CPUs or threads lacks its first or last line, so "
            "some may be cut; " AS_WRITTEN);
    reader->runs++;
    reader->untimed_runs += !(seconds > 0);
    if (reader->untimed_runs && reader->runs > 1)
        return FAIL(
            error, STATUS_USAGE,
            "one of several runs of perf lacks its elapsed time, so it is cut short; " AS_WRITTEN);
    add_period(reader, &period, seconds > 0 ? seconds : reader->seconds);
    return STATUS_OK;
}

struct count_line {
    const char *event, *place; /* the thread, CPU or core, or "" */
    double end;                /* of its interval, or NAN */
    double count;              /* NAN where nothing ran to be counted */
};

static int add_count(struct reader *reader, struct count_line line, struct error *error)
{
    struct period *period = &reader->period;
    const char *modifiers;
    size_t event = event_of(line.event, &modifiers);

    if (event == EVENTS)
        return STATUS_OK;
    if (event != DURATION && strchr(modifiers, 'u') && !strchr(modifiers, 'k'))
        return FAIL(
            error, STATUS_USAGE,
            "perf counted '%.60s' in user mode alone, where it never fires; run perf as root",
            line.event);
    double end = line.end > 0 ? line.end : 0;
    if (end != period->end) {
        TRY(end_period(reader, error));
        /* Recordings that are appended start alike, to within perf's delay in starting. */
        double first = reader->intervals.count ? reader->intervals.items[0].end : NAN;
        if (!end || (end != first && fabs(end - first) < fmin(START_DELAY, first / 20)))
            TRY(end_recording(reader, error));
        if (end < reader->clock)
            return FAIL(
                error, STATUS_USAGE,
                "the time goes backwards; give each recording unsorted, in a file of its own");
    }
    bool differs = event == DURATION && period->counts[event] > 0 &&
                   fabs(line.count / period->counts[event] - 1) > 0.01;
    bool is_mixed = period->lines.root && period->has_places != (line.place[0] != '\0');
    period->has_places = line.place[0];
    period->end = end;
    if (differs || is_mixed || index_repeats(&period->lines, intern("%zu %s", event, line.place)))
        return FAIL(error, STATUS_USAGE,
                    "'%.60s' is listed twice in one run, as when it is named twice or counted for "
                    "several cgroups; count it once, and put each run in a file of its own",
                    line.event);
    bool is_cpu = after(line.place, "CPU#") || after(line.place, "#");
    if (event == DURATION && is_cpu && period->places && !end &&
        !*index_slot(&period->lines,
                     intern("%d %s", period->is_listed[TO_USERSPACE] ? TO_USERSPACE : ALL_EXITS,
                            line.place)))
        return FAIL(error, STATUS_USAGE,
                    "a CPU has a duration and no count, so lines are cut; " AS_WRITTEN);
    period->places += event != DURATION && line.place[0];
    period->has_threads |= after(strrchr(line.place, '-'), "-#") != NULL;
    reader->is_listed[event] = period->is_listed[event] = true;
    period->is_counted[event] |= isfinite(line.count);
    /* Each thread repeats the one duration. */
    period->counts[event] = event == DURATION ? fmax(line.count, period->counts[event])
                                              : fmax(line.count, 0) + period->counts[event];
    return STATUS_OK;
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

/* A count is whole, so a mark in it can only group thousands. Some locales group with spaces. It is
 * the end of the words, and *length becomes that of the rest. */
static int read_count(char **words, size_t *length, double *value, struct error *error)
{
    char digits[64] = "";
    size_t count = *length, first = count - 1;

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
    *length = first;
    return STATUS_OK;
}

static int read_event_line(struct reader *reader, char **words, size_t at, struct error *error)
{
    size_t first = is_time(words[0]), end = at - (at > 0 && same_text(words[at - 1], "ns"));
    struct count_line line = {words[at], "", first ? seconds_in(words[0]) : NAN, NAN};

    if (end <= first)
        return FAIL(error, STATUS_USAGE, "no count stands before '%.60s'; " AS_WRITTEN, words[at]);
    if (ends_with(words[end - 1], "supported>"))
        return FAIL(error, STATUS_USAGE,
                    "perf could not count '%.60s'; run it as root, with KVM loaded", words[at]);
    size_t before_count = end - first;
    if (!ends_with(words[end - 1], "counted>"))
        TRY(read_count(words + first, &before_count, &line.count, error));
    else
        before_count -= LEAST(before_count, 2); /* "<not counted>" */
    line.place = texts_join(&(struct texts){(const char **)words + first, before_count}, " ");
    return add_count(reader, line, error);
}

static int read_event(void *self, char *line, struct error *error)
{
    char *words[MAX_WORDS];
    const char *modifiers,
        *separators = strstr(line, ";;") || strstr(line, ";ns;") ? ";\" \t" : " \t";

    if (strstr(line, ",,") || strstr(line, ",ns,"))
        separators = ",\" \t";
    size_t count = split_words(line, separators, words, MAX_WORDS);
    for (size_t at = 0; at < LEAST(count, MAX_WORDS); at++) {
        if (event_of(words[at], &modifiers) == EVENTS)
            continue;
        TRY(documents_add_figure(self, "the count", error));
        return read_event_line(self, words, at, error);
    }
    return STATUS_OK;
}

static int read_header(void *self, char *line, struct error *error)
{
    struct reader *reader = self;

    reader->has_start |= line[0] == '#' && !reader->period.end;
    if (line[0] == '#')
        return STATUS_OK;
    const char *target = intern("%.*s", (int)strcspn(line, "(:"), line);
    if (reader->target && reader->runs && reader->target != target)
        return FAIL(error, STATUS_USAGE,
                    "its runs counted different things; put each in a file of its own");
    reader->target = target;
    reader->has_header = true;
    return STATUS_OK;
}

static int read_elapsed(void *self, char *line, struct error *error)
{
    struct reader *reader = self;

    reader->period.elapsed = seconds_in(line);
    return end_period(reader, error);
}

static int read_command(void *self, char *line, struct error *error)
{
    (void)error;
    documents_add_heading(self, line);
    return STATUS_OK;
}

static int end_output(void *self, struct error *error)
{
    struct reader *reader = self;

    TRY(end_period(reader, error));
    reader->has_header = false;
    return end_recording(reader, error);
}

static const struct line_rule rules[] = {
    {FIRST_LINE, "# started on", read_header},
    {HEAD, "Performance counter stats", read_header},
    {ANYWHERE, ".*perf stat", read_command},
    {ANYWHERE, "#.*counts", read_header},
    {SUMMARY, ".*seconds time elapsed", read_elapsed},
    {ANYWHERE, "[0-9.,]+ seconds (user|sys)|# +[0-9]|\\( *[-+0-9. ,]+%|[,;]{2}", NULL},
    {BODY, "([^#].*)?(kvm_(userspace_)?exit|duration_time)", read_event},
    /* Another event's count, as text or as CSV. */
    {BODY,
     ".*[0-9>] +(ns|msec)? {2,}[a-zA-Z]|[0-9<][^ ]*( [a-z>]+)? [a-z][^ ]*( +[#(].*)?$|"
     ".*[0-9>]\"?[,;][a-zA-Z]*[,;]|[0-9]+[.,][0-9]{9} ",
     NULL},
    {0},
};

static int finish(struct reader *reader, int status, struct exit_rates *rates, struct error *error)
{
    size_t event = reader->is_listed[TO_USERSPACE] ? TO_USERSPACE : ALL_EXITS;

    if (!status)
        status = end_output(reader, error);
    index_free(&reader->period.lines);
    list_free(&reader->intervals);
    TRY(status);
    if (!reader->is_listed[event])
        return FAIL(error, STATUS_USAGE,
                    "perf counted neither kvm_userspace_exit nor kvm_exit in a layout that is read "
                    "(text, -j, or -x with a comma or a semicolon); use: perf stat -a -e "
                    "kvm:kvm_userspace_exit sleep 10");
    if (!timeline_finish(&reader->timelines[event], event == ALL_EXITS, rates))
        return FAIL(
            error, STATUS_USAGE,
            "perf's output does not say how long it counted; give --time=SECONDS, or run it "
            "with -I 1000 or -e duration_time");
    timeline_add_all_exits(&reader->timelines[ALL_EXITS], rates);
    return STATUS_OK;
}

int perf_read_text(char *text, double seconds, struct exit_rates *rates, struct error *error)
{
    static const struct grammar grammar = {"perf", rules, BODY, "its counts", .end = end_output};
    struct reader reader = {.seconds = seconds};

    return finish(&reader, documents_read(&reader.documents, &grammar, text, error), rates, error);
}

int perf_read_json(const json_t *documents, double seconds, struct exit_rates *rates,
                   struct error *error)
{
    static const char *const places[] = {"thread", "cpu",     "core",   "die",
                                         "cache",  "cluster", "socket", "node"};
    struct reader reader = {.seconds = seconds};
    int status = STATUS_OK;

    for (size_t i = 0; i < json_array_size(documents) && !status; i++) {
        const json_t *object = json_array_get(documents, i);
        const char *text = get_text(object, "counter-value");
        struct count_line line = {get_text(object, "event"), "",
                                  fabs(get_number(object, "interval")),
                                  after(text, "#") ? strtod(text, NULL) : NAN};
        for (size_t place = 0; place < COUNT(places); place++)
            line.place = or_else(get_text(object, places[place]), line.place);
        status = add_count(&reader, line, error);
    }
    return finish(&reader, status, rates, error);
}
