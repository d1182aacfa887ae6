/* What the readers of exit rates share. */
#pragma once

#include "bench/explain/rates/read.h"
#include "bench/import/readers.h"

/* timeline.c. Counts over time, from which the mean and the peak follow. Start it zeroed. */
struct timeline {
    double exits, seconds, peak;
    double longest_step; /* a longer one is a break between two recordings */
    double left_out;     /* the seconds of such breaks */
    bool is_open;
    bool shares_stamps;         /* counts came more often than the stamps change */
    bool was_cut;               /* the log's last line was left out */
    double time, span, pending; /* the latest stamp, the step to it, and the exits under it */
};

void timeline_add(struct timeline *timeline, double exits, double seconds);
/* A stamped count covers the time since the stamp before it. That of the first is unknown. */
int timeline_stamp(struct timeline *timeline, double time, double exits);
void timeline_break(struct timeline *timeline);
/* Appends the rate. False if it holds no whole interval. */
bool timeline_finish(struct timeline *timeline, bool is_total, struct exit_rates *rates);
/* Gives the last rate its count of all exits, if the timeline has one. */
void timeline_add_all_exits(struct timeline *timeline, struct exit_rates *rates);

/* One file each. A reader may change the text. */
int kvm_stat_read(char *text, struct exit_rates *rates);
int perf_read_text(char *text, double seconds, struct exit_rates *rates);
int perf_read_json(const json_t *documents, double seconds, struct exit_rates *rates);
int firecracker_read(const json_t *documents, struct exit_rates *rates);
int domstats_read(char *text, double seconds, struct exit_rates *rates);
