/* Sums the priced steps up, in sentences for someone who knows none of their names. */
#include "bench/price/explain.h"

#include <math.h>

#include "bench/result/watch.h"

struct totals {
    struct usage usage;
    const struct priced_step *largest,
        *slowest; /* by cores, and of those that lack a rate by time */
    size_t unpriced;
};

static struct totals add_up(const struct explanation *explanation)
{
    struct totals totals = {0};

    schema_blank(&usage_schema, &totals.usage);
    EACH(row, explanation->rows) {
        totals.unpriced += row->status != ROW_OK;
        usage_add(&totals.usage, row->usage);
        if (row->usage.cores.value > (totals.largest ? totals.largest->usage.cores.value : 0))
            totals.largest = row;
        if (isfinite(row->cores_per_100k.value) &&
            !same_text(row->when, events_in_words(ON_SOME_SWITCH)) &&
            (!totals.slowest || row->cost_ns.value > totals.slowest->cost_ns.value))
            totals.slowest = row;
    }
    return totals;
}

static const char *vmscape_in_words(const struct host_record *host)
{
    const char *state = property_find(&host->vulnerabilities, "vmscape");

    if (!state)
        return "This kernel does not report the fix for VMSCAPE, which can slow VMs.";
    if (same_text(state, "Not affected"))
        return "The fix for VMSCAPE, which can slow VMs, does not run, because the kernel finds "
               "this CPU not affected.";
    if (kernel_barrier_of(&host->vulnerabilities).words)
        return "The fix for VMSCAPE is on, and slows a VM that exits often.";
    return intern("The kernel gives the state of VMSCAPE as '%s'.", state);
}

static const char *conclude_for_host(const struct explanation *explanation,
                                     const struct result *watch)
{
    struct totals totals = add_up(explanation);
    const struct usage *usage = &totals.usage;
    SCOPED struct texts sentences = {0};

    if (!watch->host.vulnerabilities.count)
        return "This kernel does not say which security fixes it runs, so none can be priced.";
    if (!explanation->rows.count)
        PUSH(sentences, "This kernel runs no fix for a flaw of the CPU.");
    if (totals.largest)
        PUSH(
            sentences,
            intern(
                "At the rates that could be read, the security fixes that can be priced take %s%s; "
                "the largest is that for %s.",
                usage->cores.value < 0.001 ? "" : "about ", cores_in_words(usage->cores.value),
                totals.largest->flaw));
    else if (isfinite(usage->cores.value) && !totals.slowest)
        PUSH(sentences, "The security fixes that can be priced take no time at present, as their "
                        "events did not occur.");
    if (usage_can_rise(usage) && usage->cores_at_most >= 0.001)
        PUSH(sentences, intern("Where VMs share their CPUs with other work, that can rise to %s.",
                               cores_in_words(usage->cores_at_most)));
    if (totals.slowest)
        PUSH(sentences,
             intern("The fix for %s takes %s for every 100,000 %s a second.", totals.slowest->flaw,
                    cores_in_words(totals.slowest->cores_per_100k.value), totals.slowest->when));
    const struct priced_step *named = totals.largest ? totals.largest : totals.slowest;
    if (!named || !same_text(named->vulnerability, "vmscape"))
        PUSH(sentences, vmscape_in_words(&watch->host));
    if (totals.unpriced)
        PUSH(sentences, "Some fixes cannot be priced, so the whole cost is higher.");
    return texts_join(&sentences, " ");
}

static bool is_paid_on(const struct explanation *explanation, const char *event, bool lacks_rate)
{
    EACH(row, explanation->rows) {
        if (row->status == ROW_OK && texts_have(&row->paid_on, event) &&
            (!lacks_rate || isfinite(row->cores_per_100k.value)))
            return true;
    }
    return false;
}

static void add_remarks(struct explanation *explanation, const struct watch_body *watch)
{
    bool to_vmm = is_paid_on(explanation, "userspace-exit", false);
    bool on_exits = to_vmm || is_paid_on(explanation, "vm-exit", false) ||
                    is_paid_on(explanation, "vm-entry", false);

    if (on_exits && !watch->sources.count && !watch->rows.count)
        PUSH(explanation->remarks,
             "To count VM exits, run this as root with debugfs mounted, or add --qmp or --domain.");
    if (is_paid_on(explanation, "syscall", true) && isnan(watch->system_calls_per_second))
        PUSH(explanation->remarks, "To count system calls, run this as root with tracefs mounted.");
    if (to_vmm)
        PUSH(explanation->remarks,
             "To pay less and stay protected, give VMs virtio devices with vhost and ioeventfd, "
             "which "
             "avoid exits to the VMM (such as QEMU), and give busy vCPUs their own CPUs.");
    else if (on_exits)
        PUSH(explanation->remarks,
             "To pay less and stay protected, make VMs exit less often: use virtio devices, huge "
             "pages, and APICv or AVIC.");
}

static void attribute_system_call(struct explanation *explanation, const struct result *fleet)
{
    double attributed = 0;

    EACH(row, fleet->rows) {
        const struct host_group *group = group_of_row(fleet, row);
        if (!group || row->key.reach != REACH_SYSCALL || row->status != ROW_OK)
            continue;
        if (row_is_baseline(row))
            explanation->system_call_ns = 1e9 * row->figures[CYCLES].value / group->tsc_hz;
        EACH(step, explanation->rows) {
            if (!step->same_as && texts_have(&step->paid_on, "syscall") && step->mitigation &&
                same_text(step->mitigation, row->key.mitigation))
                attributed += 1e9 * row->figures[COST].value / group->tsc_hz;
        }
    }
    if (explanation->system_call_ns > attributed)
        explanation->unattributed_ns = explanation->system_call_ns - attributed;
}

struct result *explain(const struct result *fleet, struct results *watches)
{
    struct result *result = result_new(KIND_EXPLAIN);
    struct explanation *explanation = result->explanation;
    SCOPED struct costs costs = {0};

    costs_add(&costs, fleet);
    watches_merge(watches, result);
    EACH(watch, *watches) {
        price_steps(explanation, &costs, watch);
    }
    if (watches->count > 1) {
        result->host.backend = fleet->host.backend;
        summarise_hosts(&explanation->summary, &costs, watches);
        explanation->conclusion = explanation->summary.conclusion;
    } else {
        result_copy_host(result, watches->items[0]);
        explanation->conclusion = conclude_for_host(explanation, watches->items[0]);
        attribute_system_call(explanation, fleet);
        add_remarks(explanation, watches->items[0]->watch);
    }
    if (add_up(explanation).usage.rough)
        result_warn(result, ROUGH_WARNING);
    if (fleet->functional_only == FLAG_YES)
        result_mark_functional(result, "a CPU was emulated");
    else if (same_text(fleet->host.backend, "pvm"))
        result_warn(result, "This is a software KVM, so its VM exits are not a hardware result.");
    return result;
}
