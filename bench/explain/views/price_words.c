/* Puts an estimate and a fleet's summary into sentences. */
#include "bench/explain/views/price_words.h"

static const char *states_in_words(const struct fleet_summary *summary)
{
    SCOPED(texts) parts = {0};

    for (enum protection state = UNPROTECTED; state < PROTECTIONS; state++) {
        size_t hosts = summary->in_state[state];
        if (hosts && state == NO_EFFECT)
            PUSH(parts,
                 textf("%zu %s a fix that showed no effect", hosts, hosts == 1 ? "has" : "have"));
        else if (hosts)
            PUSH(parts,
                 textf("%zu %s %s", hosts, hosts == 1 ? "is" : "are", protection_names[state]));
    }
    return textf("Against VMSCAPE, of %.0f host%s, %s.", summary->host_count,
                 summary->host_count == 1 ? "" : "s", texts_in_words(&parts));
}

static const char *cost_of_fleet(const struct fleet_summary *summary)
{
    const struct usage *usage = &summary->usage;
    const char *share = "";

    if (summary->mitigated == 0)
        return "";
    if (isnan(usage->cores.value))
        return " No host that runs the fix has both a measured cost and a count of exits.";
    if (summary->online_cpus > 0)
        share = textf(" (%.2g%% of the %.0f CPUs)", 100 * usage->cores.value / summary->online_cpus,
                      summary->online_cpus);
    return textf(" The fix takes %s %s%s.", usage->lower_bound ? "at least" : "about",
                 cores_in_words(usage->cores.value), share);
}

static void warn_of_usage(struct result *result, const struct usage *usage)
{
    if (usage->misses_exits)
        result_warn(result, "LOWER BOUND: this kernel pays on every VM exit, and the rate counts "
                            "only those that reach userspace. Give --total-rate, or a "
                            "watch from any source but the tracepoint.");
    if (usage->rough)
        result_warn(result, "ROUGH: a cost on VM exits was measured with no VM. Measure on a host "
                            "with KVM for a better one.");
}

static void estimate_in_words(struct result *result)
{
    struct estimate_body *body = estimate_of(result);
    struct texts *assumptions = &body->assumptions;

    EACH(line, body->rows) {
        warn_of_usage(result, &line->usage);
        if (line->exceeds_vcpus)
            result_warn(result, "A share is more than its VM's vCPUs could spend, so that VM would "
                                "slow down instead.");
    }
    if (body->upper_bound == FLAG_YES)
        result_warn(result, "UPPER BOUND: the rate counts all exits, and only those that reach "
                            "userspace pay. The true share can be many times smaller.");
    if (body->any_cpu)
        result_warn(
            result,
            "--any-cpu: a cost may be from another CPU model than its rate, and then says little.");

    PUSH(*assumptions, "The VM runs on a host like the measured one. A mitigation is paid on each "
                       "exit to userspace, or on every VM exit where the kernel runs it there.");
    PUSH(*assumptions, body->has_rate_interval
                           ? "The range joins the 95% intervals of the cost and the rate, with the "
                             "rate taken as unchanged by the mitigation."
                           : "The range is the cost's 95% interval, with the rate taken as exact "
                             "and as unchanged by the mitigation.");
    if (body->has_own_vmm)
        PUSH(*assumptions, "The cost is that in a tiny VMM. A real one has more branches to "
                           "relearn, so IBPB costs it more; the wrap command measures that.");
    if (body->is_from_wrap)
        PUSH(*assumptions,
             "The rate is that of a wrapped run, which the mitigations themselves slowed.");
    if (body->log_seconds > 0)
        PUSH(*assumptions, textf("The rate is the log's mean over %.0f s, summed over the VMs "
                                 "that it covers; short gaps count as idle time.",
                                 body->log_seconds));
}

void put_into_words(struct result *result)
{
    struct fleet_summary *summary;

    if (result->kind == &estimate_kind) {
        estimate_in_words(result);
        summary = &estimate_of(result)->summary;
    } else {
        summary = result->kind == &fleet_kind ? &fleet_of(result)->summary
                                              : &explanation_of(result)->summary;
    }
    if (isfinite(summary->host_count)) {
        summary->conclusion = textf("%s%s", states_in_words(summary), cost_of_fleet(summary));
        warn_of_usage(result, &(struct usage){.rough = summary->usage.rough});
    }
    if (result->kind != &explain_kind)
        return;
    explanation_of(result)->conclusion = summary->conclusion;
    if (!summary->conclusion)
        explain_in_words(result);
    EACH(row, explanation_of(result)->rows) {
        warn_of_usage(result, &(struct usage){.rough = row->usage.rough});
        if (same_text(result->host.backend, "pvm") && row->events & ON_AN_EXIT &&
            row->status == ROW_OK && explanation_of(result)->has_vms != FLAG_NO)
            result_warn(result,
                        "This is a software KVM, so its VM exits are not a hardware result.");
    }
}
