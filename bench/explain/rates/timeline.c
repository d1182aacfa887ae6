/* From counts and their times to a rate. */
#include "bench/explain/rates/rates.h"

#define HOUR 3600

void timeline_add(struct timeline *timeline, double exits, double seconds)
{
    if (!(seconds > 0))
        return;
    timeline->exits += exits;
    timeline->seconds += seconds;
    timeline->peak = fmax(timeline->peak, exits / seconds);
}

void timeline_break(struct timeline *timeline)
{
    timeline_add(timeline, timeline->pending, timeline->span);
    timeline->pending = timeline->span = 0;
    timeline->is_open = false;
}

int timeline_stamp(struct timeline *timeline, double time, double exits)
{
    double step = timeline->is_open ? time - timeline->time : 0;
    /* Stamps in local time go back by an hour in the night in which summer time ends. */
    bool at_night = fmod(time + HOUR, 24 * HOUR) < 5 * HOUR;
    bool clock_changed = at_night && step >= -HOUR && step + HOUR <= timeline->longest_step;

    if (step < 0 && !clock_changed)
        return REFUSE("the time goes backwards; give the recordings in their order, unsorted");
    if (timeline->is_open && step == 0 && !timeline->shares_stamps && exits > 0 &&
        exits == timeline->pending)
        return REFUSE("it has the time and the count of the one before; remove the repeat");
    timeline->shares_stamps |= timeline->is_open && step == 0 && exits > 0;
    if (step != 0)
        timeline_break(timeline);
    if (step > timeline->longest_step)
        timeline->left_out += step;
    else if (step > 0)
        timeline->span = step;
    timeline->is_open = true;
    timeline->time = time;
    timeline->pending += exits;
    return STATUS_OK;
}

bool timeline_finish(struct timeline *timeline, bool is_total, struct exit_rates *rates)
{
    timeline_break(timeline);
    struct exit_rate rate = {.mean = lone_value(timeline->exits / timeline->seconds),
                             .peak = timeline->peak,
                             .seconds = timeline->seconds,
                             .is_total = is_total};
    if (!(rate.seconds > 0) || !isfinite(rate.mean.value))
        return false;
    if (timeline->left_out > 0)
        rate.caveat =
            textf("The log has gaps of %.0f s in all, which were taken for breaks between "
                  "recordings and left out. If the VMs were idle then, the rate is lower.",
                  timeline->left_out);
    if (timeline->was_cut)
        rate.caveat =
            textf("%s%sThe log's last line has no end and looks cut short, so it was left "
                  "out. End the line if it is right.",
                  or_else(rate.caveat, ""), rate.caveat ? " " : "");
    PUSH(*rates, rate);
    return true;
}

void timeline_add_all_exits(struct timeline *timeline, struct exit_rates *rates)
{
    timeline_break(timeline);
    if (timeline->seconds > 0)
        rates->items[rates->count - 1].all_exits = timeline->exits / timeline->seconds;
}
