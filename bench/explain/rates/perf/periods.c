/* Gathers perf's counts into runs and intervals, and checks that they are whole. */
#include "bench/explain/rates/perf/perf.h"

static const char *const event_names[] = {"kvm_userspace_exit", "kvm_exit", "duration_time"};

#define START_DELAY 0.005 /* seconds */

size_t perf_event_of(const char *word, const char **modifiers)
{
    size_t event = 0;

    if (starts_with(word, "kvm:"))
        word += strlen("kvm:");
    for (; event < EVENTS; event++) {
        *modifiers = match_prefix(word, event_names[event]);
        if (*modifiers && strchr(":", **modifiers))
            break;
    }
    return event;
}

static void add_period(struct perf_reader *reader, const struct period *period, double seconds)
{
    for (size_t event = 0; event < DURATION; event++)
        if (period->is_listed[event])
            timeline_add(&reader->timelines[event], period->counts[event], seconds);
}

/*
 * An interval is left out if lines were cut from it, or before it. In the second case it is much
 * longer than the usual one, which the last does not set, since that can be short.
 */
static int end_recording(struct perf_reader *reader)
{
    size_t count = reader->intervals.count, places = 0;
    double usual = INFINITY, steady = 0; /* a length that two intervals in a row have */

    EACH_AT(interval_at, interval, reader->intervals) {
        places = MOST(places, interval.places);
        if (interval_at &&
            fabs(interval.elapsed / reader->intervals.items[interval_at - 1].elapsed - 1) < 0.1)
            steady = interval.elapsed;
        if (count == 2 || interval_at + 1 < count)
            usual = fmin(usual, interval.elapsed);
    }
    if (count == 1 && (!reader->has_start || places))
        return REFUSE("it has one interval, and the start or the end of perf's output may be cut; "
                      "give it from its first line, with two intervals or more");
    /* With -a, perf leaves idle threads out, and then a short list shows no cut. */
    bool varies = false;
    for (size_t i = 1; i + 1 < count; i++)
        varies |=
            reader->intervals.items[i].has_threads && reader->intervals.items[i].places < places;
    EACH_AT(interval_at, interval, reader->intervals) {
        bool is_inner = interval_at > 0 && interval_at + 1 < count;
        double stated = interval.counts[DURATION] / 1e9;
        if (stated > 1.5 * interval.elapsed || (is_inner && 1.5 * interval.elapsed < steady) ||
            interval.has_places != reader->intervals.items[0].has_places)
            return REFUSE("the interval that ends at %.3f s is out of step with the others, so "
                          "recordings are mixed; put each in a file of its own",
                          interval.end);
        if (interval.places < places && !varies)
            continue;
        if (stated > 0 || interval.elapsed <= 1.5 * usual || (count == 2 && interval_at == 1))
            add_period(reader, &interval, stated > 0 ? stated : interval.elapsed);
    }
    reader->intervals.count = 0;
    reader->clock = 0;
    reader->has_start = false;
    return STATUS_OK;
}

int perf_end_period(struct perf_reader *reader)
{
    struct period period = reader->period;
    /* The elapsed time includes perf's own start, and only the text form has it. */
    double stated = period.counts[DURATION] / 1e9;
    double seconds = stated > 0 && !(period.elapsed > 0 && stated > 1.5 * period.elapsed)
                         ? stated
                         : period.elapsed;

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
        return REFUSE("perf did not count '%s'; run it as root with -a", event_names[event]);
    if (period.places && reader->has_header != (period.elapsed > 0))
        return REFUSE("a run with counts for several CPUs or threads lacks its first or last line, "
                      "so some may be cut; " AS_WRITTEN);
    reader->runs++;
    reader->has_untimed_run |= !(seconds > 0);
    if (reader->has_untimed_run && reader->runs > 1)
        return REFUSE(
            "one of several runs of perf lacks its elapsed time, so it is cut short; " AS_WRITTEN);
    add_period(reader, &period, seconds > 0 ? seconds : reader->seconds);
    return STATUS_OK;
}

int perf_add_count(struct perf_reader *reader, struct count_line line)
{
    struct period *period = &reader->period;
    const char *modifiers;
    size_t event = perf_event_of(line.event, &modifiers);

    if (event == EVENTS)
        return STATUS_OK;
    if (event != DURATION && strchr(modifiers, 'u') && !strchr(modifiers, 'k'))
        return REFUSE(
            "perf counted '%.60s' in user mode alone, where it never fires; run perf as root",
            line.event);
    double end = line.end > 0 ? line.end : 0;
    if (end != period->end) {
        TRY(perf_end_period(reader));
        /* Recordings that are appended start alike, to within perf's delay in starting. */
        double first = reader->intervals.count ? reader->intervals.items[0].end : NAN;
        if (end == 0 || (end != first && fabs(end - first) < fmin(START_DELAY, first / 20)))
            TRY(end_recording(reader));
        if (end < reader->clock)
            return REFUSE(
                "the time goes backwards; give each recording unsorted, in a file of its own");
    }
    bool differs = event == DURATION && period->counts[event] > 0 &&
                   fabs(line.count / period->counts[event] - 1) > 0.01;
    bool is_mixed = period->lines.root && period->has_places != (line.place[0] != '\0');
    period->has_places = line.place[0];
    period->end = end;
    if (differs || is_mixed || index_repeats(&period->lines, textf("%zu %s", event, line.place)))
        return REFUSE("'%.60s' is listed twice in one run, as when it is named twice or counted "
                      "for several cgroups; count it once, and put each run in a file of its own",
                      line.event);
    bool is_cpu = match_prefix(line.place, "CPU#") || match_prefix(line.place, "#");
    size_t exits = period->is_listed[TO_USERSPACE] ? TO_USERSPACE : ALL_EXITS;
    if (event == DURATION && is_cpu && period->places && end == 0 &&
        !index_find(&period->lines, textf("%zu %s", exits, line.place)))
        return REFUSE("a CPU has a duration and no count, so lines are cut; " AS_WRITTEN);
    if (event != DURATION && line.place[0])
        period->places++;
    period->has_threads |= match_prefix(strrchr(line.place, '-'), "-#") != NULL;
    reader->is_listed[event] = period->is_listed[event] = true;
    period->is_counted[event] |= isfinite(line.count);
    /* Each thread repeats the one duration. */
    period->counts[event] = event == DURATION ? fmax(line.count, period->counts[event])
                                              : fmax(line.count, 0) + period->counts[event];
    return STATUS_OK;
}

int perf_end_output(void *self)
{
    struct perf_reader *reader = self;

    TRY(perf_end_period(reader));
    reader->has_header = false;
    return end_recording(reader);
}

int perf_finish(struct perf_reader *reader, struct exit_rates *rates)
{
    size_t event = reader->is_listed[TO_USERSPACE] ? TO_USERSPACE : ALL_EXITS;

    TRY(perf_end_output(reader));
    if (!reader->is_listed[event])
        return REFUSE("perf counted neither kvm_userspace_exit nor kvm_exit in a layout that is "
                      "read (text, -j, or -x with a comma or a semicolon); use: perf stat -a -e "
                      "kvm:kvm_userspace_exit sleep 10");
    if (!timeline_finish(&reader->timelines[event], event == ALL_EXITS, rates))
        return REFUSE("perf's output does not say how long it counted; give --time=SECONDS, or run "
                      "it with -I 1000 or -e duration_time");
    timeline_add_all_exits(&reader->timelines[ALL_EXITS], rates);
    return STATUS_OK;
}
