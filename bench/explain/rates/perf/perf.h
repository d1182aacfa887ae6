/* perf stat, as text, CSV (-x) or JSON (-j), over a whole run or in intervals (-I). */
#pragma once

#include "bench/explain/rates/rates.h"

enum { TO_USERSPACE, ALL_EXITS, DURATION, EVENTS };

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

struct perf_reader {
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
    bool has_untimed_run;
    size_t runs;
};

struct count_line {
    const char *event, *place; /* the thread, CPU or core, or "" */
    double end;                /* of its interval, or NAN */
    double count;              /* NAN where nothing ran to be counted */
};

/* EVENTS if it is none of ours. Sets *modifiers to what follows the name. */
size_t perf_event_of(const char *word, const char **modifiers);
int perf_add_count(struct perf_reader *reader, struct count_line line);
int perf_end_period(struct perf_reader *reader);
int perf_end_output(void *self);
/* Appends its rate. */
int perf_finish(struct perf_reader *reader, struct exit_rates *rates);
