/* kvm_stat's log (-l, -c), its one-second sample (-1), or a paste of its screen. */
#include <time.h>

#include "bench/explain/rates/rates.h"

/* kvm_stat's longest interval is 25.5 s. With -z it leaves idle ones out, and those count. */
enum { MAX_WORDS = 1024, LONGEST_STEP = 60 };

struct reader {
    struct documents documents;
    struct timeline timeline;
    const char *event;
    size_t column, columns; /* from the last header; columns is 0 before one */
    size_t digits;          /* of the last count */
    size_t width;           /* of the last row, if its columns are padded with spaces */
    bool found;
};

static int read_count(const char *word, double *count)
{
    if (!parse_plain_number(word, count))
        return REFUSE("'%.40s' is not a count%s; give the log as kvm_stat wrote it", word,
                      word[0] == '-' ? " (counters fall when a VM ends)" : "");
    return STATUS_OK;
}

static int read_time(char **words, size_t count, double *time)
{
    struct tm stamp = {0};
    char both[64] = "";

    for (size_t i = 0; i < count; i++)
        APPEND(both, "T", "%s", words[i]);
    if (strspn(both, DIGITS) != 4 || (!strptime(both, "%Y-%m-%dT%H:%M:%S", &stamp) &&
                                      !strptime(both, "%Y/%m/%dT%H:%M:%S", &stamp)))
        return REFUSE("the time '%.40s' is not YYYY-MM-DD HH:MM:SS; give the log as kvm_stat wrote "
                      "it, not as a spreadsheet saved it",
                      both);
    *time = (double)timegm(&stamp);
    return STATUS_OK;
}

static size_t width_of(char **words, size_t count)
{
    return (size_t)(strchr(words[count - 1], '\0') - words[0]);
}

/* kvm_stat ends every line, so one without its end may have lost values, or digits of its last. */
static bool is_cut(const struct reader *reader, char **words, size_t count, size_t wanted)
{
    bool ours_is_last = reader->column + 1 == reader->columns;
    bool is_shorter =
        strlen(words[count - 1]) < reader->digits && width_of(words, count) != reader->width;

    return !reader->documents.lines.rest && (count < wanted || (ours_is_last && is_shorter));
}

static int read_row(struct reader *reader, char **words, size_t count, bool is_padded)
{
    size_t stamp_words = strpbrk(words[0], "-/:.") ? (strchr(words[0], 'T') ? 1 : 2) : 0;
    double exits, time = 0;

    reader->timeline.was_cut = is_cut(reader, words, count, stamp_words + reader->columns);
    if (reader->timeline.was_cut)
        return STATUS_OK;
    reader->width = is_padded ? width_of(words, count) : 0;
    if (stamp_words)
        TRY(read_time(words, LEAST(stamp_words, count), &time));
    if (count != stamp_words + reader->columns)
        return REFUSE("it has %zu values under a header of %zu, so it is cut or wrapped; remove or "
                      "mend the line",
                      count - LEAST(count, stamp_words), reader->columns);
    TRY(read_count(words[stamp_words + reader->column], &exits));
    reader->digits = strlen(words[stamp_words + reader->column]);
    if (stamp_words)
        return timeline_stamp(&reader->timeline, time, exits);
    timeline_add(&reader->timeline, exits, 1); /* versions without timestamps log once a second */
    return STATUS_OK;
}

/* A screen's line is the name, a total, perhaps a percentage, and the rate. */
static int read_screen(struct reader *reader, char **words, size_t count)
{
    double rate;

    if (count != 3 && !(count == 4 && strchr(words[2], '.')))
        return REFUSE("it does not hold a total and then a rate; record with: kvm_stat -l -c");
    TRY(read_count(words[count - 1], &rate));
    if (count == 3 && strchr(words[2], '.'))
        rate = 0; /* the screen leaves a rate of 0 blank */
    timeline_add(&reader->timeline, rate, 1);
    return STATUS_OK;
}

static bool is_counter(const char *word)
{
    return strchr(word, '_') || is_one_of(word, (const char *[]){"exits", "hypercalls", "invlpg",
                                                                 "blocking", "halt", NULL});
}

static bool read_header(struct reader *reader, char **words, size_t count)
{
    size_t first = strcasecmp(words[0], "timestamp") == 0 ? 1 : 0;

    for (size_t i = first; i < count; i++)
        if (!is_counter(words[i]))
            return false;
    /* The plain log repeats its header as it goes; in CSV a header starts a recording. */
    if (first)
        timeline_break(&reader->timeline);
    reader->columns = 0;
    for (size_t i = first; i < count; i++) {
        if (strcasecmp(words[i], reader->event) == 0) {
            reader->column = i - first;
            reader->columns = count - first;
            reader->found = true;
        }
    }
    return true;
}

/* kvm_stat's own stamp has counts after it, and another program's has that stamp or a name. */
static char *strip(UNUSED void *self, char *line)
{
    char *unstamped = skip_stamp(line);

    if (!match_prefix(line, "#-#-#") || match_prefix(unstamped, "#-#-#"))
        return unstamped;
    bool follows_digit = unstamped == line || isdigit((unsigned char)unstamped[-1]);
    return isalpha((unsigned char)*unstamped) && !follows_digit ? unstamped : line;
}

static int read_line(void *self, char *line)
{
    static const char *const screen[] = {"kvm statistics", "Event ", "Total ", NULL};
    struct reader *reader = self;
    char *words[MAX_WORDS];
    bool is_padded = strstr(line, "  ") != NULL;
    const char *whole =
        textf("%.200s", isdigit((unsigned char)*line) && reader->columns ? "" : line);
    size_t count = split_words(line, " \t,;\"", words, MAX_WORDS);
    if (count > MAX_WORDS)
        return REFUSE("it has more than the limit of %d columns; record fewer with -f", MAX_WORDS);
    if (!count || starts_with_any(whole, screen) || read_header(reader, words, count))
        return STATUS_OK;
    bool is_row = reader->columns && isdigit((unsigned char)words[0][0]);
    bool is_screen = is_counter(words[0]) && count > 1 && isdigit((unsigned char)words[1][0]);
    if (!is_row && !is_screen)
        documents_add_heading(self, whole);
    if (!is_row && !(is_screen && strcasecmp(words[0], reader->event) == 0))
        return STATUS_OK;
    reader->found = true;
    TRY(documents_add_figure(self, reader->event));
    return is_row ? read_row(reader, words, count, is_padded) : read_screen(reader, words, count);
}

static int read_event(struct reader *reader, const char *text)
{
    static const struct grammar grammar = {.read = read_line, .strip = strip};
    SCOPED_POINTER(char) copy = text_copy(text);

    return documents_read(&reader->documents, &grammar, copy);
}

int kvm_stat_read(char *text, struct exit_rates *rates)
{
    /* In order of preference. An event with a reason in brackets is part of one of these. */
    static const char *const events[] = {"kvm_userspace_exit", "fpu_reload", "kvm_exit", "exits"};
    enum { FIRST_TOTAL = 2 };

    for (size_t i = 0; i < COUNT(events); i++) {
        struct reader reader = {.event = events[i], .timeline.longest_step = LONGEST_STEP};
        if (strcasestr(text, events[i]))
            TRY(read_event(&reader, text));
        if (timeline_finish(&reader.timeline, i >= FIRST_TOTAL, rates)) {
            /* The count of all exits is from the same kind of source: a tracepoint, or debugfs. */
            struct reader all = {.event = events[i % FIRST_TOTAL + FIRST_TOTAL],
                                 .timeline.longest_step = LONGEST_STEP};
            TRY(read_event(&all, text));
            timeline_add_all_exits(&all.timeline, rates);
            return STATUS_OK;
        }
        if (reader.found)
            return REFUSE("line %zu: it ends before a whole interval has been logged; record for "
                          "several seconds",
                          reader.documents.lines.number);
    }
    if (strcasestr(text, "timestamp") &&
        (strcasestr(text, "kvm_userspace_exit") || strcasestr(text, "kvm_exit")))
        return REFUSE("its header is not 'timestamp' followed by counters alone; give the log as "
                      "kvm_stat wrote it, without added or moved columns");
    return REFUSE("it has no count of kvm_userspace_exit, kvm_exit or exits; record with the watch "
                  "command, or: kvm_stat -l -c");
}
