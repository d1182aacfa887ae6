/* The probe was fitted on AMD, and a sibling that polls when idle looks busy to it. */
#include "bench/measure/launches.h"

/* Between the two shares of time. Past it, each says the opposite of the other. */
#define MOST_GAP 0.5

enum { LEAST_TICKS = 20 };

void sibling_begin(struct sibling_check *check, const struct host *host, int cpu)
{
    check->host = host;
    check->cpu =
        host->nested || host->core_probe <= CORE_PROBE_NEEDLESS ? -1 : sibling_of(host, cpu);
    if (check->cpu == cpu ||
        (check->cpu >= 0 && !cpu_ticks(host, check->cpu, &check->idle_before, &check->all_before)))
        check->cpu = -1;
}

void sibling_end(struct sibling_check *check, uint64_t blocks, uint64_t busy_blocks)
{
    double idle, all;

    if (check->cpu < 0 || !blocks || !cpu_ticks(check->host, check->cpu, &idle, &all))
        return;
    check->idle += idle - check->idle_before;
    check->ticks += all - check->all_before;
    check->blocks += (double)blocks;
    check->busy_blocks += (double)busy_blocks;
}

static double share_alone(const struct sibling_check *check)
{
    return 1 - check->busy_blocks / check->blocks;
}

bool sibling_disagrees(const struct sibling_check *check)
{
    return check->ticks >= LEAST_TICKS &&
           fabs(share_alone(check) - check->idle / check->ticks) > MOST_GAP;
}

void forget_states(struct result *result, const struct sibling_check *check)
{
    EACH(row, result->rows) {
        for (enum core_state state = STATE_ALONE; state < STATES; state++) {
            row->states[state].rounds = 0;
            for (enum metric metric = 0; metric < METRICS; metric++)
                row->states[state].launches[metric].count = 0;
        }
    }
    result_warn(result,
                "The core's other thread was idle %.0f%% of the time, and the probe saw that in "
                "%.0f%%, so the figures are of all rounds. idle=poll can cause this.",
                100 * check->idle / check->ticks, 100 * share_alone(check));
}
