/* What in a host's state would distort a result. Serious concerns go into every result. */
#include "bench/measure/describe.h"
#include "bench/result/kernel.h"

static void add(struct concerns *list, const char *check, bool serious, const char *detail)
{
    PUSH(*list, ((struct concern){check, serious, detail}));
}

static void check_barrier(struct concerns *list, const struct result *result, bool uses_kvm)
{
    struct kernel_barrier barrier = kernel_barrier_of(&result->host);

    if (barrier.reach == BARRIER_ON_ENTRY)
        add(list, "vmscape", true,
            textf("The kernel issues IBPB on every kernel entry, so no path is free of it. For "
                  "its cost, compare boots of a test machine with and without %s.",
                  barrier.switches));
    else if (barrier.words && uses_kvm)
        add(list, "vmscape", false,
            textf("The kernel has a barrier of its own (%s), so costs without it are bounds or "
                  "estimates. For exact ones, compare boots of a test machine with and without %s.",
                  barrier.words, barrier.switches));
}

static const char *event_in_words(uint32_t events)
{
    if (events & ON_VM_EXIT)
        return events & ON_SYSCALL ? "every VM exit and system call" : "every VM exit";
    if (events & ON_SYSCALL)
        return "every system call";
    return events & ON_USER_EXIT ? "exits to userspace" : "exits of a VM with an assigned device";
}

/* What the kernel runs already is in the baseline, so a row shows the cost of a second one. */
static void check_baseline(struct concerns *list, const struct result *result, bool uses_kvm)
{
    static const char *const actions[KERNEL_ACTIONS] = {[RUNS_VERW] = "clears buffers with VERW",
                                                        [RUNS_BHB_SHORT] = "runs a BHB clear",
                                                        [RUNS_L1D_FLUSH] = "flushes the L1D"};
    SCOPED(kernel_steps) steps = kernel_steps_of(&result->host);

    EACH(step, steps) {
        const char *check = step.action == RUNS_BHB_SHORT ? "bhi" : step.file;
        if (step.action == RUNS_UNKNOWN)
            add(list, check, true,
                textf("exitbench does not know what the kernel runs for '%s' in its %s file, so "
                      "the baseline may include a mitigation that is not named here.",
                      step.clause, step.file));
        else if (step.action == RUNS_SLOW_GATHERS && !step.boot_option)
            add(list, "downfall", false,
                "The hypervisor's microcode for Downfall may slow the vector instructions that "
                "gather. No boot option of this guest changes that.");
        else if (actions[step.action] && (uses_kvm || step.events & ON_SYSCALL))
            add(list, check, false,
                textf("The kernel already %s (for %s) on %s%s.", actions[step.action], check,
                      event_in_words(step.events),
                      step.events == ON_DEVICE_VM ? "" : ", so that is part of the baseline"));
    }
}

static void check_platform(struct concerns *list, const struct host *host, bool uses_kvm)
{
    if (host->root[0])
        add(list, "root", true,
            "EXITBENCH_ROOT is set: the host state shown is a recorded one and not this "
            "machine's.");
    if (uses_kvm && same_text(host->backend, "pvm"))
        add(list, "backend", true, SOFTWARE_KVM_WARNING);
    else if (uses_kvm && host->nested && !host->emulated)
        add(list, "nesting", true,
            "This host is a VM, so each exit also passes through its hypervisor.");
    if (!(host->cpu.features & FEATURE_INVARIANT_TSC) && !host->emulated && !host->nested)
        add(list, "tsc", true, "The TSC is not invariant, so cycles do not convert to time.");
}

static void check_noise(struct concerns *list, const struct host *host)
{
    double load = strtod(or_else(host_line(host, "/proc/loadavg"), "0"), NULL);
    const char *tracing = host_line(host, "/sys/kernel/tracing/events/kvm/enable");
    if (!host->root[0] && !CPU_ISSET((size_t)host->number, &host->allowed))
        add(list, "affinity", true,
            textf("--cpu=%d lies outside the CPUs that this process was started on, and overrides "
                  "them.",
                  host->number));
    if (host->hybrid)
        add(list, "hybrid", false,
            textf("The CPU is hybrid. Figures hold for one core type, here the %s of CPU %d; "
                  "choose the other with --cpu.",
                  host->cpu.core_type, host->number));
    if (same_text(host->smt, "on"))
        add(list, "smt", false,
            textf("SMT is on: work on CPU %d's sibling shares its predictors and widens intervals.",
                  host->number));
    if (!same_text(or_else(host->governor, "performance"), "performance"))
        add(list, "governor", false,
            textf("The %s governor moves the core clock, and with it the TSC cycles that a "
                  "fixed job takes.",
                  host->governor));
    if (same_text(host->turbo, "on"))
        add(list, "turbo", false,
            "Turbo is on: a TSC cycle is a unit of time, and the core runs more or fewer "
            "cycles in it.");
    if (!is_one_of(or_else(host->clocksource, "tsc"),
                   (const char *[]){"tsc", "kvm-clock", "hyperv_clocksource_tsc_page", NULL}))
        add(list, "clocksource", false,
            textf("The clock source is %s: if the kernel distrusts the TSC, guest-timed rows fail.",
                  host->clocksource));
    if (host->tsc_step > 4)
        add(list, "tsc-step", false,
            textf("The TSC moves in steps of %u cycles; smaller costs show only as averages.",
                  host->tsc_step));
    if (load > CPU_COUNT(&host->allowed) / 2.0)
        add(list, "load", false,
            textf("The load average is %.1f: other work widens intervals.", load));
    if (tracing && tracing[0] != '0')
        add(list, "tracing", true, "KVM tracepoints are on, and every exit pays for them.");
}

struct concerns host_concerns(const struct environment *env, const struct result *result)
{
    const struct host *host = &env->host;
    struct concerns list = {0};
    check_platform(&list, host, env->uses_kvm);
    /* doctor describes the kernel, whether or not this user may open /dev/kvm. */
    bool has_vm_exits = env->uses_kvm || result->kind == &doctor_kind;
    check_barrier(&list, result, has_vm_exits);
    check_baseline(&list, result, has_vm_exits);
    check_noise(&list, host);
    return list;
}
