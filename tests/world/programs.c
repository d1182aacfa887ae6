/*
 * The command `work`, which is never started and takes what the settings say. Others really run.
 *
 *   wall=MS, cpu=MS   its time by the clock (100), and its CPU time (all of that)
 *   jitter=F          the deviation of both, as a share
 *   stall=MS          what every seventh run takes beyond that; counter=N picks whose runs count
 *   first=MS          what the first of those runs takes beyond that
 *   first_faults=N    the page faults of that run
 *   busy=RANGES       the seconds in which everything takes twice as long
 *   ssbd=F            the factor on its CPU time under the store bypass control
 *   system=F          the share of its CPU time that the kernel calls system time (0.25)
 *   calls=N, faults=N, switches=N   its events; with root=0, the calls are only those seen
 *   has_ssbd=1        it runs with the store bypass control on
 *   processes=N       how many it starts
 *   interrupts=F      the share of the time that interrupts take
 *   busy_cores=N      of the whole host
 *   tracing=NS        what counting adds to each call
 *
 * The kernel ticks each millisecond. An empty call takes 100 ns, of which half is system time. A
 * fault takes 500 ns, and interrupts take 0.5% of the time.
 */
#include <math.h>

#include "bench/compare/turns/proc.h"
#include "bench/explain/program/counts.h"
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
    run->usage.ru_utime = timeval_of((1 - setting("system", 0.25)) * cpu);
    run->usage.ru_stime = timeval_of(setting("system", 0.25) * cpu);
    run->usage.ru_minflt = (long)setting(number == 1 ? "first_faults" : "faults", 0);
    world()->seconds += run->seconds;
}

int __real_command_run(struct command_run *run);
WRAPPED(int, command_run, struct command_run *run)
{
    if (!same_text(run->words.items[0], "work"))
        return __real_command_run(run);
    simulate(run);
    return STATUS_OK;
}

int __real_count_command(const struct host *host, struct command_run *run,
                         struct program_counts *counts);
WRAPPED(int, count_command, const struct host *host, struct command_run *run,
        struct program_counts *counts)
{
    if (!same_text(run->words.items[0], "work"))
        return __real_count_command(host, run, counts);
    simulate(run);
    counts->traced_calls = setting("root", 1) * setting("calls", 0);
    double counting = counts->traced_calls * setting("tracing", 0) / 1e9;
    counts->seconds = run->seconds + counting;
    counts->cpu_seconds = cpu_seconds_of(&run->usage) + counting;
    counts->system_seconds = seconds_of(run->usage.ru_stime) + counting;
    counts->new_processes = setting("processes", 0);
    for (enum counted_event event = 0; event < COUNTED_EVENTS; event++)
        counts->events[event] = 0;
    counts->events[EVENT_SYSCALL] = setting("calls", 0);
    counts->events[EVENT_FAULT] = setting("faults", 0);
    counts->events[EVENT_SWITCH] = setting("switches", 0);
    if (setting("root", 1) == 0)
        PUSH(counts->at_least, event_names[EVENT_SYSCALL]);
    counts->uses[CONTROL_STORE_BYPASS] = flag_of(setting("has_ssbd", 0) > 0);
    return STATUS_OK;
}

WRAPPED(struct accounting, accounting_probe, UNUSED const struct host *host, bool was_traced,
        UNUSED double seconds)
{
    return (struct accounting){.tick = 1e-3,
                               .calls = {100e-9, 100, 50},
                               .fault = 500e-9,
                               .tracing = was_traced ? setting("tracing", 0) / 1e9 : 0,
                               .interrupt_share = setting("interrupts", 0.005)};
}

WRAPPED(struct cpu_account, machine_account, void)
{
    double whole = setting("busy_cores", 0) * world()->seconds;

    return (struct cpu_account){whole, setting("system", 0.25) * whole, 0};
}
