/* kvm_stat's log (-l, -c), its one-second sample (-1), or a paste of its screen. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/import/readers.h"
#include "host-vmm/base/text.h"

enum { MAX_WORDS = 1024 };

/* In order of preference. An event with a reason in brackets is part of one of these. */
static const char *const events[] = {"kvm_userspace_exit", "kvm_exit", "exits"};

struct reader {
    struct lines lines;
    size_t event;           /* the best of events that the text has */
    size_t column, columns; /* from the last header; columns is 0 before one */
    double sum, seconds, peak;
    bool timed;
    double time, pending; /* the latest timestamp, and the exits counted under it */
    double span;          /* from the timestamp before it */
};

static void count_interval(struct reader *reader, double exits, double seconds)
{
    reader->sum += exits;
    reader->seconds += seconds;
    if (seconds > 0)
        reader->peak = fmax(reader->peak, exits / seconds);
}

/* A row counts the time before its stamp, so the first stamp's rows cover an unknown time. */
static int add_timed(struct reader *reader, double time, double exits, struct error *error)
{
    if (reader->timed && time < reader->time)
        return FAIL(error, STATUS_USAGE,
                    "the time goes backwards; give one unbroken, unsorted recording");
    if (reader->timed && time > reader->time) {
        count_interval(reader, reader->span > 0 ? reader->pending : 0, reader->span);
        reader->span = time - reader->time;
        reader->pending = 0;
    }
    reader->timed = true;
    reader->time = time;
    reader->pending += exits;
    return STATUS_OK;
}

static int read_count(const char *word, double *count, struct error *error)
{
    if (!parse_plain_number(word, count))
        return FAIL(error, STATUS_USAGE,
                    "'%.40s' is not a count%s; give the log as kvm_stat wrote it", word,
                    word[0] == '-' ? " (counters fall when a VM ends)" : "");
    return STATUS_OK;
}

static int read_row(struct reader *reader, char **words, size_t count, struct error *error)
{
    struct tm stamp = {0};
    char both[64] = "";
    double exits;
    size_t stamp_words = strpbrk(words[0], "-/:.") ? (strchr(words[0], 'T') ? 1 : 2) : 0;
    if (stamp_words) {
        APPEND(both, "", "%s%s%s", words[0], stamp_words == 2 ? "T" : "",
               stamp_words == 2 && count > 1 ? words[1] : "");
        if (strspn(both, "0123456789") != 4 || (!strptime(both, "%Y-%m-%dT%H:%M:%S", &stamp) &&
                                                !strptime(both, "%Y/%m/%dT%H:%M:%S", &stamp)))
            return FAIL(error, STATUS_USAGE,
                        "the time '%.40s' is not YYYY-MM-DD HH:MM:SS; give the log as kvm_stat "
                        "wrote it, not as a spreadsheet saved it",
                        both);
    }
    if (count != stamp_words + reader->columns)
        return FAIL(error, STATUS_USAGE,
                    "it has %zu values under a header of %zu, so it is cut or wrapped; remove or "
                    "mend the line",
                    count - LEAST(count, stamp_words), reader->columns);
    TRY(read_count(words[stamp_words + reader->column], &exits, error));
    if (stamp_words)
        return add_timed(reader, (double)timegm(&stamp), exits, error);
    count_interval(reader, exits, 1); /* versions without timestamps log once a second */
    return STATUS_OK;
}

static int read_line(struct reader *reader, char *line, struct error *error)
{
    char *words[MAX_WORDS];
    size_t count = split_words(line, " \t,;\"", words, MAX_WORDS), at = 0;
    double rate;
    if (count > MAX_WORDS)
        return FAIL(error, STATUS_USAGE,
                    "it has more than the limit of %d columns; record fewer with -f", MAX_WORDS);
    if (count && reader->columns && isdigit((unsigned char)words[0][0]))
        return read_row(reader, words, count, error);
    while (at < count && strcasecmp(words[at], events[reader->event]) != 0)
        at++;
    if (at == count)
        return STATUS_OK;
    if (at == 0 && count > 1 && isdigit((unsigned char)words[1][0])) {
        /* A screen: name, total, perhaps a percentage, and the rate. */
        if (count != 3 && !(count == 4 && strchr(words[2], '.')))
            return FAIL(error, STATUS_USAGE,
                        "it does not hold a total and then a rate; record with: kvm_stat -l -c");
        TRY(read_count(words[count - 1], &rate, error));
        if (count == 3 && strchr(words[2], '.'))
            rate = 0; /* the screen leaves a rate of 0 blank */
        count_interval(reader, rate, 1);
        return STATUS_OK;
    }
    size_t stamp_column = strcasecmp(words[0], "timestamp") == 0;
    reader->column = at - stamp_column;
    reader->columns = count - stamp_column;
    return STATUS_OK;
}

static bool mentions(const char *text, const char *event)
{
    for (const char *at = text; (at = strcasestr(at, event)); at++)
        if ((at == text || strchr(" \t\n,;\">", at[-1])) && strchr(" \t\n,;\"", at[strlen(event)]))
            return true;
    return false;
}

int kvm_stat_parse(struct bytes *text, struct exit_rate *rate, struct error *error)
{
    struct reader reader = {.lines.rest = readable_text(text)};
    if (strstr(reader.lines.rest, "VM-EXIT") || strstr(reader.lines.rest, "Analyze events for"))
        return FAIL(error, STATUS_USAGE,
                    "perf kvm stat says neither how long it recorded nor which exits reached "
                    "userspace; divide its total by the duration and give --total-rate");
    while (reader.event < COUNT(events) && !mentions(reader.lines.rest, events[reader.event]))
        reader.event++;
    if (reader.event == COUNT(events))
        return FAIL(
            error, STATUS_USAGE,
            "no line names kvm_userspace_exit, kvm_exit or exits; record with: kvm_stat -l -c");
    for (char *line; (line = next_line(&reader.lines));)
        if (read_line(&reader, line, error))
            return FAIL(error, STATUS_USAGE, "line %zu: %s", reader.lines.number, error->text);
    if (reader.span > 0)
        count_interval(&reader, reader.pending, reader.span);
    if (!(reader.seconds > 0))
        return FAIL(
            error, STATUS_USAGE,
            "line %zu: it ends before a whole interval has been logged; record for several seconds",
            reader.lines.number);
    *rate = (struct exit_rate){reader.sum / reader.seconds, reader.peak, reader.seconds,
                               reader.event > 0};
    return STATUS_OK;
}

int kvm_stat_read(const char *path, struct exit_rate *rate, struct error *error)
{
    struct bytes text;
    TRY(file_read(path, INPUT_LIMIT_MIB, &text, error));
    int status = kvm_stat_parse(&text, rate, error);
    free(text.data);
    return status ? FAIL(error, status, "%s: %s", path, error->text) : STATUS_OK;
}
