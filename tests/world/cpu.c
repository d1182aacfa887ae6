/*
 * A CPU whose TSC runs at 2 GHz and whose core runs at 3. All costs are in core cycles.
 *
 *   ghz=G           the core's clock
 *   EXIT=N          the plain round trip of that exit
 *   MITIGATION=N    its cost; for a user's file the default is its size in bytes
 *   relearning=N    the part of IBPB's cost that follows it, on a real exit
 *   barrier=1       the kernel issues IBPB after each real exit
 *   levels=S        IBPB is a tenth dearer half of the time, in stays of S seconds on average
 *   tail=N          each of the tail_exits (64) after a barrier takes so much longer
 *   lasting=F       the factor on tcp-loopback once any barrier has run
 *   shared=RANGES   the seconds in which the core is shared, which makes all work 1.5 times as long
 *   dearer=RANGES   the seconds in which each sequence costs a tenth more, and nothing shows why
 *   flicker=S       it is also shared half of the time, in spells of S seconds on average
 *   noise=N         the deviation of a block's level
 *   blurred=RANGES  the seconds in which the effect check cannot tell; effect=0 makes it absent
 *   kvm=0           there is no /dev/kvm
 *   cpus=N          this process may use CPUs 0 to N - 1 (2), whatever the real machine has
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "bench/measure/session.h"
#include "host-vmm/sites/driver.h"
#include "host-vmm/sites/testbed.h"
#include "lib/base/child.h"
#include "tests/world/world.h"

#define TSC_HZ 2e9
#define BETWEEN_BLOCKS 1e-3 /* seconds; long, so that a run has few blocks to simulate */
#define SHARED_FACTOR 1.5
#define CANCELLED_RELEARNING 0.5 /* of that on a real exit */

enum { ROUTE_CALL = 900, COLD_ROUTE = 600, IBPB_ITSELF = 1500, RELEARNING = 4500 };

static struct property defaults[] = {
    {"outl", "6000"},  {"cancelled", "3500"}, {"outl-unrolled", "2500"},   {"syscall", "300"},
    {"none", "0"},     {"null", "0"},         {"bhb-long", "300"},         {"bhb-short", "120"},
    {"lfence", "30"},  {"verw", "60"},        {"bhb-long-nofence", "270"}, {"rsb-fill", "90"},
    {"rsb-one", "15"}, {"page-fault", "1500"}};

static double cycles_of(const char *name, double otherwise)
{
    const char *usual = property_find(&(struct properties){defaults, COUNT(defaults)}, name);

    return setting(name, usual ? strtod(usual, NULL) : otherwise);
}

/* Changes *is_on at random times, which are so many seconds apart on average. */
static bool alternate(bool *is_on, double *ends, double mean_seconds)
{
    if (mean_seconds > 0 && !*ends)
        *is_on = uniform() < 0.5;
    while (mean_seconds > 0 && *ends <= world()->seconds) {
        *is_on = !*is_on;
        *ends -= mean_seconds * log(uniform());
    }
    return *is_on;
}

static bool is_shared(void)
{
    return alternate(&world()->is_busy, &world()->spell_ends, setting("flicker", 0)) ||
           is_during("shared");
}

static double tsc_a_cycle(void)
{
    return TSC_HZ / (1e9 * setting("ghz", 3));
}

static double relearning_on(const struct exit_type *exit)
{
    double cycles = setting("relearning", RELEARNING);

    if (alternate(&world()->is_high, &world()->level_ends, setting("levels", 0)))
        cycles += (IBPB_ITSELF + cycles) / 10;
    return exit->reach == REACH_USER_EXIT ? cycles : CANCELLED_RELEARNING * cycles;
}

/* What one exit under a treatment takes. */
struct timing {
    double direct, rest;
    bool is_barrier;
};

static double sequence_cycles(const struct mitigation *mitigation)
{
    struct name name = name_parse(mitigation->name);
    double usual = mitigation->action.code.size;

    if (name.kind == NAME_DELAY)
        usual = name.adds;
    if (name.kind == NAME_BHB)
        usual = 3.0 * name.outer.first * (name.inner.first + 1);
    return cycles_of(mitigation->name, usual) * (is_during("dearer") ? 1.1 : 1);
}

static struct timing timing_of(const struct testbed *testbed, uint32_t treatment)
{
    const struct session *session =
        (const struct session *)((const char *)testbed->env - offsetof(struct session, env));
    bool has_barrier = setting("barrier", 0) > 0 && testbed->exit->reach == REACH_USER_EXIT;
    double relearning = relearning_on(testbed->exit);
    struct timing timing = {.rest = cycles_of(testbed->exit->name, 3000)};

    if (world()->has_had_barrier && same_text(testbed->exit->name, "tcp-loopback"))
        timing.rest *= setting("lasting", 1);
    if (has_barrier)
        timing.rest += IBPB_ITSELF + relearning;
    if (testbed->treatments[treatment].route.kind)
        timing.direct = ROUTE_CALL;
    for (size_t i = 0; i < session->plan.count; i++) {
        const struct plan_entry *entry = &session->plan.entries[i];
        if (entry->pair.treatment != treatment)
            continue;
        timing.is_barrier = entry->mitigation.kind == MITIGATION_ROUTE;
        timing.direct +=
            timing.is_barrier ? IBPB_ITSELF + COLD_ROUTE : sequence_cycles(&entry->mitigation);
        if (timing.is_barrier && !has_barrier)
            timing.rest += relearning;
    }
    return timing;
}

/* Each launch is a process of its own, so these start afresh. */
static double clock_now, tail_left, owed_relearning;

/* An exit takes what the treatment before it left, and is followed by its own. */
static void stamp_exits(struct testbed *testbed, uint32_t treatment, struct stamp *stamps,
                        size_t count)
{
    struct timing own = timing_of(testbed, treatment), plain = timing_of(testbed, 0);
    double scale = tsc_a_cycle() * (is_shared() ? SHARED_FACTOR : 1);
    double noise = setting("noise", 3) * normal(), tail = setting("tail", 0);
    double tail_exits = setting("tail_exits", 64);

    testbed->loop.began = (uint32_t)(uint64_t)clock_now;
    for (struct stamp *stamp = stamps; stamp < stamps + count; stamp++) {
        clock_now += scale * (plain.rest + owed_relearning + noise + (tail_left-- > 0 ? tail : 0));
        *stamp = (struct stamp){.at = (uint32_t)(uint64_t)clock_now};
        clock_now += scale * own.direct;
        stamp->done = (uint32_t)(uint64_t)clock_now;
        owed_relearning = own.rest - plain.rest;
        if (own.is_barrier)
            tail_left = tail_exits;
    }
    world()->has_had_barrier |= own.is_barrier;
}

WRAPPED(int, testbed_block, struct testbed *testbed, struct block_plan plan, struct stamp *stamps,
        struct counts *counts)
{
    struct expectation expected = testbed->exit->expected;
    size_t lead = testbed->lead.is_set ? BLOCK_WARM_UP : 0;
    double began = clock_now;

    if (lead)
        stamp_exits(testbed, testbed->lead.action, stamps, lead);
    stamp_exits(testbed, plan.treatment, stamps + lead, BLOCK_EXITS - lead);
    testbed->lead.runs += lead;
    *counts = (struct counts){.planned = BLOCK_EXITS,
                              .iterations = BLOCK_EXITS,
                              .runs = BLOCK_EXITS,
                              .user_exits = expected.user_exits ? BLOCK_EXITS : 0,
                              .signal_exits = expected.signal_exits ? BLOCK_EXITS : 0};
    world()->seconds += (clock_now - began) / TSC_HZ + BETWEEN_BLOCKS;
    child_alive();
    return STATUS_OK;
}

WRAPPED(int, testbed_open, struct testbed *testbed)
{
    testbed->loop.code = &hot_nothing;
    return STATUS_OK;
}

WRAPPED(int, testbed_move, UNUSED struct testbed *testbed)
{
    return STATUS_OK;
}

WRAPPED(int, testbed_close, UNUSED struct testbed *testbed)
{
    return STATUS_OK;
}

/* The reference loops. Their timestamps take 40 cycles. */
WRAPPED(uint32_t, time_multiplies, uint32_t passes)
{
    return (uint32_t)lround(40 + passes * MULTIPLIES_A_PASS * 3 * tsc_a_cycle());
}

WRAPPED(uint32_t, time_narrow_serial, void)
{
    return 1000;
}

WRAPPED(uint32_t, time_narrow_overlapping, void)
{
    return is_shared() ? 950 : 600;
}

WRAPPED(void, effect_on_control, UNUSED struct callable barrier, UNUSED struct callable control,
        UNUSED uint64_t *runs, int32_t *delays)
{
    double scale = tsc_a_cycle() * (is_shared() ? SHARED_FACTOR : 1);

    for (size_t i = 0; i < EFFECT_TRIALS; i++)
        delays[i] = (int32_t)lround(scale * COLD_ROUTE + normal());
}

static struct effect effect_of(bool is_there)
{
    uint32_t treated = is_there ? 1200 : 200;

    return (struct effect){200, is_during("blurred") ? 570 : treated, 1200, 2000};
}

WRAPPED(int, trial_run, struct mitigation *mitigation, UNUSED const struct site *site,
        enum probe probe, UNUSED const struct environment *env)
{
    if (mitigation->needs & FEATURE_RTM)
        return UNAVAILABLE("the CPU has no RTM");
    if (probe)
        mitigation->check.effect = effect_of(setting("effect", 1) > 0);
    __wrap_effect_on_control((struct callable){0}, (struct callable){0}, NULL,
                             mitigation->cold_calls);
    return STATUS_OK;
}

WRAPPED(int, trial_kernel_barrier, UNUSED const struct environment *env, struct effect *effect)
{
    *effect = effect_of(setting("barrier", 0) > 0);
    return STATUS_OK;
}

WRAPPED(int, trial_config, UNUSED const struct guest_config *config,
        UNUSED const struct environment *env)
{
    return STATUS_OK;
}

WRAPPED(int, kvm_describe, struct cpu *cpu, uint64_t *capabilities)
{
    *cpu = (struct cpu){.features = FEATURE_RDTSCP, .spec_ctrl_bits = (uint32_t)setting("bits", 0)};
    *capabilities = 0;
    if (setting("kvm", 1) > 0)
        return STATUS_OK;
    return UNAVAILABLE("there is no /dev/kvm");
}

WRAPPED(int, idle_vcpu_open, void)
{
    return -1;
}

/* Every task may set its own controls, unless controls=0, and has none on. */
int __real_prctl(int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d);
WRAPPED(int, prctl, int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d)
{
    if (option == PR_GET_SPECULATION_CTRL)
        return setting("controls", 1) > 0 ? PR_SPEC_PRCTL | PR_SPEC_ENABLE : PR_SPEC_NOT_AFFECTED;
    return option == PR_SET_SPECULATION_CTRL ? 0 : __real_prctl(option, a, b, c, d);
}

/* The description under $EXITBENCH_ROOT gives all else. The real CPU has no say. */
WRAPPED(int, cpu_pin, int number)
{
    world()->cpu = number;
    return STATUS_OK;
}

WRAPPED(enum core_probe, core_probe_for, UNUSED const struct cpu *cpu)
{
    return CORE_PROBE_NARROW;
}

int __real_host_read(struct host *host, int number);
WRAPPED(int, host_read, struct host *host, int number)
{
    TRY(__real_host_read(host, number));
    host->tsc_hz = TSC_HZ;
    host->tsc_step = 1;
    host->core_probe = CORE_PROBE_NARROW;
    host->timeout = 60;
    CPU_ZERO(&host->allowed);
    for (size_t cpu = 0; cpu < (size_t)setting("cpus", 2); cpu++)
        CPU_SET(cpu, &host->allowed);
    host->peers = host->nearby = host->allowed;
    return STATUS_OK;
}
