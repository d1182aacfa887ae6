/* What in a host's state would distort a result. Serious concerns go into every result. */
#include <stdlib.h>
#include <string.h>

#include "bench/engine/describe.h"
#include "bench/result/barrier.h"
static void add(struct concerns *list, const char *check, bool serious, const char *detail)
{
    PUSH(*list, ((struct concern){check, serious, detail}));
}

static void check_barrier(struct concerns *list, const struct result *result, bool uses_kvm)
{
    struct kernel_barrier barrier = kernel_barrier_of(&result->host.vulnerabilities);
    const char *way =
        "The cancelled exit is free of it, and gives a lower bound. For the exact cost, compare";

    if (!uses_kvm && barrier.reach == BARRIER_ON_ENTRY)
        add(list, "vmscape", true,
            "The kernel issues IBPB on every system call, so that is part of the baseline.");
    if (!barrier.words || !uses_kvm)
        return;
    if (barrier.reach == BARRIER_ON_ENTRY)
        way = "No path is free of it, so compare";
    add(list, "vmscape", true,
        intern("The baseline is already mitigated (%s): figures on real exits are on top of the "
               "kernel's. %s none across boots of a test machine with and without %s.",
               barrier.words, way, barrier.switches));
}

static void check_baseline(struct concerns *list, const struct host *host, bool uses_kvm)
{
    static const char *const cleared_by_verw[] = {"mds", "reg_file_data_sampling", "tsa"};

    for (size_t i = 0; i < COUNT(cleared_by_verw); i++)
        if (starts_with(host_vulnerability(host, cleared_by_verw[i]), "Mitigation: Clear"))
            add(list, cleared_by_verw[i], true,
                intern(
                    "The kernel already clears buffers with VERW (for %s), so that is part of the "
                    "baseline.",
                    cleared_by_verw[i]));
    if (!uses_kvm && strstr(host_vulnerability(host, "spectre_v2"), "BHI: SW loop"))
        add(list, "bhi", true,
            "The kernel already runs a BHB clear on every system call, so that is part of the "
            "baseline.");
    if (!uses_kvm)
        return;
    if (strstr(host_vulnerability(host, "spectre_v2"), "KVM: SW loop"))
        add(list, "bhi", true,
            intern("The kernel already runs a BHB clear on every VM exit, so that is part of the "
                   "baseline."));
    if (strstr(host_vulnerability(host, "l1tf"), "cache flushes"))
        add(list, "l1tf", true,
            intern("KVM already flushes the L1D before it re-enters the guest, so that is part "
                   "of the baseline."));
}

static void check_platform(struct concerns *list, const struct host *host, bool uses_kvm)
{
    if (host->root[0])
        add(list, "root", true,
            intern("EXITBENCH_ROOT is set: the host state shown is a recorded one and not this "
                   "machine's."));
    if (uses_kvm && same_text(host->backend, "pvm"))
        add(list, "backend", true,
            intern("This is a software KVM (PVM): its exits are not hardware VM exits, so the "
                   "figures are not a hardware result."));
    else if (uses_kvm && host->nested && !host->emulated)
        add(list, "nesting", true,
            intern("This host is itself a VM: each exit also passes through the outer "
                   "hypervisor, and 'Not affected' says nothing about the silicon."));
    if (!(host->cpu.features & FEATURE_INVARIANT_TSC) && !host->emulated && !host->nested)
        add(list, "tsc", true,
            intern("The TSC is not invariant, so cycles do not convert to time."));
}

static void check_noise(struct concerns *list, const struct host *host)
{
    char line[128];
    if (!host->root[0] && !CPU_ISSET((size_t)host->number, &host->allowed))
        add(list, "affinity", true,
            intern("--cpu=%d lies outside the CPUs that this process was started on, and overrides "
                   "them.",
                   host->number));
    if (host->hybrid)
        add(list, "hybrid", false,
            intern("The CPU is hybrid. Figures hold for one core type, here the %s of CPU %d; "
                   "choose the other with --cpu.",
                   host->cpu.core_type, host->number));
    if (strcmp(host->smt, "on") == 0)
        add(list, "smt", false,
            intern(
                "SMT is on: work on CPU %d's sibling shares its predictors and widens intervals.",
                host->number));
    if (host->governor[0] && strcmp(host->governor, "performance") != 0)
        add(list, "governor", false,
            intern("The %s governor moves the core clock, and with it the TSC cycles that a "
                   "fixed job takes.",
                   host->governor));
    if (strcmp(host->turbo, "on") == 0)
        add(list, "turbo", false,
            intern("Turbo is on: a TSC cycle is a unit of time, and the core runs more or fewer "
                   "cycles in it."));
    if (host->clocksource[0] &&
        !is_one_of(host->clocksource, (const char *[]){"tsc", "kvm-clock", NULL}))
        add(list, "clocksource", false,
            intern(
                "The clock source is %s: if the kernel distrusts the TSC, guest-timed rows fail.",
                host->clocksource));
    if (host->tsc_step > 4)
        add(list, "tsc-step", false,
            intern("The TSC moves in steps of %u cycles; smaller costs show only as averages.",
                   host->tsc_step));
    if (host_line(host, line, sizeof(line), "/proc/loadavg") &&
        strtod(line, NULL) > CPU_COUNT(&host->allowed) / 2.0)
        add(list, "load", false,
            intern("The load average is %.1f: other work widens intervals.", strtod(line, NULL)));
    if (host_line(host, line, sizeof(line), "/sys/kernel/tracing/events/kvm/enable") &&
        line[0] != '0')
        add(list, "tracing", true, intern("KVM tracepoints are on, and every exit pays for them."));
}

struct concerns host_concerns(const struct environment *env, const struct result *result)
{
    const struct host *host = &env->host;
    struct concerns list = {0};
    check_platform(&list, host, env->uses_kvm);
    check_barrier(&list, result, env->uses_kvm);
    check_baseline(&list, host, env->uses_kvm);
    check_noise(&list, host);
    return list;
}
