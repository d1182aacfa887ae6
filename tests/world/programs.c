/*
 * The command `work`, which is never started and takes what the settings say. Others really run.
 *
 *   wall=MS, cpu=MS   its time by the clock (100), and its CPU time (all of that)
 *   jitter=F          the deviation of both, as a share
 *   stall=MS          what every seventh run takes beyond that; counter=N picks whose runs count
 *   first=MS          what the first of those runs takes beyond that
 *   busy=RANGES       the seconds in which everything takes twice as long
 *   ssbd=F            the factor on its CPU time under the store bypass control
 *   calls=N, faults=N, switches=N   its events
 */
#include <math.h>

#include "bench/sources/program/run.h"
#include "tests/world/world.h"

static struct timeval timeval_of(double seconds)
{
    return (struct timeval){(time_t)seconds, lround(1e6 * fmod(seconds, 1))};
}

static void simulate(struct command_run *run)
{
    double wall = setting("wall", 100) / 1e3, cpu = setting("cpu", 1e3 * wall) / 1e3;
    double stretch = (1 + setting("jitter", 0.001) * normal()) * (is_during("busy") ? 2 : 1);
    double slowed = run->control == CONTROL_STORE_BYPASS ? cpu * (setting("ssbd", 1) - 1) : 0;
    uint64_t number = ++world()->commands[(size_t)setting("counter", 0)];

    run->seconds = stretch * (wall + slowed) + (number % 7 == 0 ? setting("stall", 0) / 1e3 : 0);
    run->seconds += number == 1 ? setting("first", 0) / 1e3 : 0;
    cpu = stretch * (cpu + slowed);
    run->usage.ru_utime = timeval_of(0.75 * cpu);
    run->usage.ru_stime = timeval_of(0.25 * cpu);
    world()->seconds += run->seconds;
}

int __real_command_run(struct command_run *run, struct error *error);
WRAPPED(int, command_run, struct command_run *run, struct error *error)
{
    if (!same_text(run->words.items[0], "work"))
        return __real_command_run(run, error);
    simulate(run);
    return STATUS_OK;
}

WRAPPED(int, count_command, UNUSED const struct host *host, struct command_run *run,
        struct program_counts *counts, UNUSED struct error *error)
{
    simulate(run);
    counts->seconds = run->seconds;
    counts->cpu_seconds = cpu_seconds_of(&run->usage);
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++)
        counts->events[event] = 0;
    counts->events[EVENT_SYSCALL] = setting("calls", 0);
    counts->events[EVENT_FAULT] = setting("faults", 0);
    counts->events[EVENT_SWITCH] = setting("switches", 0);
    return STATUS_OK;
}
