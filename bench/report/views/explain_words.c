/* Sums the priced steps of one host or program up, for someone who knows none of their names. */
#include <math.h>

#include "bench/report/views/price_words.h"

struct totals {
    struct interval cores, share;
    bool is_partial;
    const struct priced_step *largest, *slowest; /* by cores; and by time, of those with no rate */
    struct texts unknown; /* the fixes that are spread through the kernel, or not understood */
};

static struct totals add_up(const struct explanation *explanation)
{
    struct totals totals = {.cores = NO_FIGURE, .share = NO_FIGURE};

    EACH(row, explanation->rows) {
        if (row->same_as || row->in_use)
            continue;
        totals.is_partial |= row->basis != SHARE_COUNTED || row->usage.lower_bound;
        if (row->action == RUNS_THUNKS || row->action == RUNS_CR3 || row->action == RUNS_SPEC_CTRL)
            texts_add_once(&totals.unknown, row->step);
        if (row->action == RUNS_UNKNOWN)
            texts_add_once(&totals.unknown, textf("an unknown fix for %s", row->flaw));
        if (isfinite(row->cores_per_100k.value) && row->events & (ON_ENTRY | ON_AN_EXIT) &&
            row->action != RUNS_SPEC_CTRL_SWAP &&
            (!totals.slowest || row->cost_ns.value > totals.slowest->cost_ns.value))
            totals.slowest = row;
        if (row->basis != SHARE_COUNTED)
            continue;
        totals.cores.value = fmax(totals.cores.value, 0) + row->usage.cores.value;
        totals.share.value = fmax(totals.share.value, 0) + row->share.value;
        if (row->usage.cores.value > (totals.largest ? totals.largest->usage.cores.value : 0))
            totals.largest = row;
    }
    return totals;
}

/* A count times a cost leaves out what the caches and predictors lose, so it is always a floor. */
static const char *amount_of(const struct explanation *explanation, double cores, double share,
                             bool is_partial)
{
    if (isfinite(explanation->workload.seconds))
        return share < 0.1 ? "under 0.1% of its CPU time, by count"
                           : textf("at least %s of its CPU time", percent_text(share));
    if (cores < 0.001)
        return textf("%s, by count", cores_in_words(cores));
    return textf("%s %s", is_partial ? "at least" : "about", cores_in_words(cores));
}

static const char *what_is_priced(const struct explanation *explanation,
                                  const struct totals *totals)
{
    const struct priced_step *largest = totals->largest, *slowest = totals->slowest;

    if (slowest && (!largest || slowest->events & ON_AN_EXIT))
        return textf(
            "The %s takes %s%s for every 100,000 %s a second.", slowest->step,
            slowest->usage.lower_bound && slowest->cores_per_100k.value >= 0.001 ? "at least " : "",
            cores_in_words(slowest->cores_per_100k.value),
            events_in_words(slowest->events & -slowest->events));
    if (!largest)
        return isfinite(totals->cores.value) ? "The fixes that can be counted did not run." : NULL;
    /* A total would be taken for the whole. */
    if (totals->unknown.count)
        return textf("Of the others, the %s takes most: %s.", largest->step,
                     amount_of(explanation, largest->usage.cores.value, largest->share.value,
                               largest->usage.lower_bound));
    return textf(
        "The fixes take %s; the largest is the %s.",
        amount_of(explanation, totals->cores.value, totals->share.value, totals->is_partial),
        largest->step);
}

static const char *conclusion(const struct result *result)
{
    const struct explanation *explanation = result->explanation;
    struct totals totals = add_up(explanation);
    SCOPED struct texts unknown = totals.unknown, sentences = {0};
    const char *priced = what_is_priced(explanation, &totals);

    if (!result->host.vulnerabilities.count)
        return "This kernel does not say which security fixes it runs, so none can be priced.";
    if (!explanation->rows.count)
        return explanation->has_vms == FLAG_NO && isfinite(explanation->workload.seconds)
                   ? "This kernel runs no fix that this program pays for."
                   : "This kernel runs no fix for a flaw of the CPU.";
    if (unknown.count)
        PUSH(sentences, textf("The whole cost is unknown: counting cannot price %s, and "
                              "`exitbench ab --each-fix -- COMMAND` measures %s.",
                              texts_in_words(&unknown), unknown.count > 1 ? "them" : "that"));
    if (priced)
        PUSH(sentences, priced);
    return or_else(texts_join(&sentences, " "), "None of this kernel's fixes could be priced.");
}

static void remark_on_controls(struct explanation *explanation)
{
    SCOPED struct texts used = {0};

    EACH(row, explanation->rows) {
        if (row->in_use == FLAG_YES)
            PUSH(used, textf("the %s", row->step));
    }
    if (used.count)
        PUSH(explanation->remarks,
             textf("This program runs with %s on today.", texts_in_words(&used)));
    else if (explanation->was_repeated)
        PUSH(explanation->remarks,
             "This program runs with neither control today, so it does not pay those.");
    else if (!explanation->is_of_process)
        PUSH(explanation->remarks,
             "It has no speculation control on; --repeat measures what those would cost.");
}

static void remark_on_vms(struct explanation *explanation, const struct host_record *host)
{
    uint32_t events = 0;
    bool swaps = false;

    EACH(row, explanation->rows) {
        events |= row->status == ROW_OK && row->action != RUNS_SPEC_CTRL_SWAP ? row->events : 0;
        swaps |= row->action == RUNS_SPEC_CTRL_SWAP;
    }
    if (!explanation->has_vms && events & ON_AN_EXIT)
        PUSH(explanation->remarks,
             "To count VM exits, run this as root, or add --qmp or --domain.");
    if (explanation->has_vms != FLAG_YES)
        return;
    if (events & ON_USER_EXIT)
        PUSH(explanation->remarks, "To pay less and stay protected, give VMs virtio devices with "
                                   "vhost and ioeventfd, and give busy vCPUs their own CPUs.");
    else if (events & ON_VM_EXIT)
        PUSH(explanation->remarks, "To pay less and stay protected, make VMs exit less often: use "
                                   "virtio devices, and APICv or AVIC.");
    if (swaps && texts_have(&host->features, "BHI_CTRL"))
        PUSH(explanation->remarks, "A guest pays the SPEC_CTRL swap unless it is shown BHI_CTRL, "
                                   "as with QEMU's -cpu host,bhi-ctrl=on.");
}

void explain_in_words(struct result *result)
{
    struct explanation *explanation = result->explanation;
    SCOPED struct texts flaws = {0};
    bool lacks_calls = false;

    explanation->conclusion = conclusion(result);
    EACH(file, explanation->vulnerable) {
        PUSH(flaws, flaw_of(file).name);
    }
    if (flaws.count)
        PUSH(explanation->remarks, textf("The kernel reports as vulnerable, wholly or in part: %s.",
                                         texts_in_words(&flaws)));
    if (isfinite(explanation->workload.seconds))
        remark_on_controls(explanation);
    EACH(row, explanation->rows) {
        lacks_calls |=
            row->status == ROW_OK && row->events & ON_SYSCALL && !explanation->counts_calls;
    }
    if (lacks_calls || texts_have(&explanation->workload.at_least, event_names[EVENT_SYSCALL]))
        PUSH(explanation->remarks, "To count every system call, run this as root.");
    remark_on_vms(explanation, &result->host);
}
