/* Sums the priced steps of one host or program up, for someone who knows none of their names. */
#include "bench/explain/views/price_words.h"

#define LOW_CEILING 10.0 /* percent */
#define NOTABLE_SHARE 0.1

struct totals {
    double cores, least_cores;
    bool is_partial;
    const struct priced_step *largest, *slowest; /* by cores; and by time, of those with no rate */
};

static bool is_of_program(const struct explanation *explanation)
{
    return isfinite(explanation->workload.seconds);
}

const char *bound_text(double percent, double (*towards)(double))
{
    double step = percent < 10 ? 0.1 : 1;

    return textf("%.*f%%", percent < 10 ? 1 : 0, step * towards(percent / step));
}

/* The same for cores, in the steps that cores_in_words() shows. */
static const char *cores_bound_text(double cores, double (*towards)(double))
{
    if (!(cores > 0))
        return cores_in_words(cores);
    double first_digit = pow(10, floor(log10(cores)));
    double step = cores < 0.001 ? first_digit / 10 : fmin(fmax(first_digit / 10, 0.001), 1);

    return cores_in_words(step * towards(cores / step));
}

static struct texts uncountable_steps(const struct explanation *explanation)
{
    struct texts steps = {0};

    EACH(row, explanation->rows) {
        if (row->action == RUNS_THUNKS || row->action == RUNS_CR3 || row->action == RUNS_SPEC_CTRL)
            texts_add_once(&steps, row->step);
        if (row->action == RUNS_UNKNOWN)
            texts_add_once(&steps, textf("an unknown fix for %s", row->flaw));
    }
    return steps;
}

static struct totals add_up(const struct explanation *explanation)
{
    struct totals totals = {0};

    EACH(row, explanation->rows) {
        if (row->same_as)
            continue;
        totals.is_partial |= row->basis != SHARE_COUNTED || row->usage.lower_bound;
        bool lacks_rate = isfinite(row->cores_per_100k.value) &&
                          row->events & (ON_ENTRY | ON_AN_EXIT) &&
                          row->action != RUNS_SPEC_CTRL_SWAP;
        if (lacks_rate && (!totals.slowest || row->cost_ns.value > totals.slowest->cost_ns.value))
            totals.slowest = row;
        if (row->basis != SHARE_COUNTED)
            continue;
        totals.cores += row->usage.cores.value;
        totals.least_cores += least_of(row->usage.cores);
        if (row->usage.cores.value > (totals.largest ? totals.largest->usage.cores.value : 0))
            totals.largest = row;
    }
    return totals;
}

/* What the ceiling leaves out comes first if it may be the larger cost. */
static const char *range_in_words(const struct explanation *explanation, const char *range)
{
    const char *left_out = texts_in_words(&explanation->leaves_out);

    if (explanation->leaves_out_much)
        return textf("Apart from %s, which may cost more, the kernel's security fixes take %s.",
                     left_out, range);
    return textf("The kernel's security fixes take %s.%s", range,
                 left_out[0] ? textf(" That leaves out %s.", left_out) : "");
}

static const char *program_in_words(const struct explanation *explanation)
{
    struct interval ceiling = explanation->ceiling;
    const char *least = ceiling.low < NOTABLE_SHARE
                            ? ""
                            : textf("at least %s and ", bound_text(ceiling.low, floor));
    const char *why = "the most that it spends in the kernel";

    if (ceiling.value < LOW_CEILING)
        why = "nearly all of which goes to its own code";
    else if (explanation->is_too_brief)
        why = "which was too short to tell more";
    else if (explanation->has_vms != FLAG_NO)
        why = "since a VM can exit at any moment";
    else if (ceiling.value == 100)
        why = "all of which it may spend in the kernel";
    return range_in_words(explanation, textf("%sat most %s of this program's CPU time, %s", least,
                                             bound_text(ceiling.value, ceil), why));
}

static const char *what_is_priced(const struct totals *totals, bool has_ceiling)
{
    const struct priced_step *largest = totals->largest, *slowest = totals->slowest;

    if (slowest && (!largest || slowest->events & ON_AN_EXIT)) {
        double cores = slowest->cores_per_100k.value;
        uint32_t first_event = slowest->events & -slowest->events;
        return textf("The %s takes %s%s for every 100,000 %s a second.", slowest->step,
                     slowest->usage.lower_bound ? "at least " : "", cores_in_words(cores),
                     events_in_words(first_event));
    }
    if (!largest || has_ceiling)
        return NULL;
    if (totals->is_partial)
        return textf("The fixes that can be counted take at least %s; the largest is the %s.",
                     cores_bound_text(totals->least_cores, floor), largest->step);
    return textf("The fixes that can be counted take about %s; the largest is the %s.",
                 cores_in_words(totals->cores), largest->step);
}

static const char *host_in_sentences(const struct explanation *explanation)
{
    struct totals totals = add_up(explanation);
    SCOPED(texts) uncountable = uncountable_steps(explanation), sentences = {0};
    bool has_ceiling = isfinite(explanation->ceiling_cores);
    const char *priced = what_is_priced(&totals, has_ceiling);
    const char *least =
        totals.least_cores < 0.001
            ? ""
            : textf("at least %s and ", cores_bound_text(totals.least_cores, floor));

    if (has_ceiling) {
        const char *most = cores_bound_text(fmax(explanation->ceiling_cores, 0.001), ceil);
        const char *range =
            textf("%sat most %s, the most that this host spends in the kernel", least, most);
        PUSH(sentences, range_in_words(explanation, range));
    }
    if (priced)
        PUSH(sentences, priced);
    if (uncountable.count && !has_ceiling)
        PUSH(sentences,
             textf("Counting cannot price %s; explain, run on that host, gives a ceiling.",
                   texts_in_words(&uncountable)));
    return or_else(texts_join(&sentences, " "), "None of this kernel's fixes could be priced.");
}

static const char *conclusion(const struct result *result)
{
    const struct explanation *explanation = explanation_of(result);
    /* Every kernel that reports on flaws reports on this one. A pasted block does not. */
    bool lists_all = property_find(&result->host.vulnerabilities, "spectre_v2") != NULL;

    if (is_of_program(explanation) && isfinite(explanation->ceiling.value))
        return program_in_words(explanation);
    if (explanation->rows.count)
        return host_in_sentences(explanation);
    return lists_all ? "This kernel runs no fix for a flaw of the CPU."
                     : "It is unknown which security fixes this kernel runs, because the record "
                       "does not have its report on them.";
}

static void advise_program(struct explanation *explanation)
{
    const struct program_counts *program = &explanation->workload;
    struct texts *remarks = &explanation->remarks;

    if (explanation->ceiling.value >= LOW_CEILING && explanation->is_too_brief) {
        PUSH(*remarks, "For a lower ceiling, give it a second's work or more.");
    } else if (explanation->ceiling.value >= LOW_CEILING &&
               explanation->main_event == EVENT_INTERRUPT) {
        PUSH(*remarks, "Most of that is this machine's interrupts. Try again when it is quieter.");
    } else if (explanation->ceiling.value >= LOW_CEILING) {
        PUSH(*remarks, textf("Its %s bring it into the kernel. To price each fix, run:",
                             events_in_words((uint32_t)BIT(explanation->main_event))));
        PUSH(*remarks, "exitbench ab --each-fix -- COMMAND");
    } else if (program->uses[CONTROL_STORE_BYPASS] == FLAG_YES) {
        PUSH(*remarks, "To price SSBD, run explain --repeat outside the program's container.");
    } else if (explanation->leaves_out_much) {
        PUSH(*remarks, "If it slowed by more, suspect what the ceiling leaves out.");
    } else {
        PUSH(*remarks, "If it slowed by more than that, look elsewhere. Leave the fixes on.");
    }
}

static void advise_on_flaws(struct explanation *explanation, const struct host_record *host)
{
    SCOPED(texts) open = {0};
    bool needs_microcode = false;

    EACH(file, host->vulnerabilities) {
        needs_microcode |= lacks_microcode(file);
    }
    /* A program that runs no VM has no part in the flaws that only a guest can use. */
    EACH(file, explanation->vulnerable) {
        bool is_of_vms = is_one_of(file, (const char *[]){"vmscape", "itlb_multihit", NULL});
        if (!same_text(file, OLD_MICROCODE) &&
            !(is_of_vms && is_of_program(explanation) && explanation->has_vms == FLAG_NO))
            PUSH(open, flaw_of(file).name);
    }
    if (open.count)
        PUSH(explanation->remarks, textf("Not fully fixed: %s.%s", texts_in_words(&open),
                                         needs_microcode ? " Update the microcode." : ""));
    else if (needs_microcode)
        PUSH(explanation->remarks, "The kernel reports that the microcode is out of date.");
}

static void note_controls(struct explanation *explanation)
{
    SCOPED(texts) used = {0};

    EACH(row, explanation->rows) {
        if (row->in_use == FLAG_YES)
            PUSH(used, textf("the %s", row->step));
    }
    if (used.count)
        PUSH(explanation->notes, textf("This program runs with %s on.", texts_in_words(&used)));
    else if (!explanation->is_of_process && !explanation->was_repeated)
        PUSH(explanation->notes,
             "It has no speculation control on; --repeat measures what those would cost.");
}

static void advise_on_vms(struct explanation *explanation, const struct host_record *host)
{
    /* A program has had its three lines of advice. */
    struct texts *advice = is_of_program(explanation) ? &explanation->notes : &explanation->remarks;
    uint32_t events = 0;
    bool swaps = false;

    EACH(row, explanation->rows) {
        events |= row->status == ROW_OK && row->action != RUNS_SPEC_CTRL_SWAP ? row->events : 0;
        swaps |= row->action == RUNS_SPEC_CTRL_SWAP;
    }
    if (!explanation->has_vms && events & ON_AN_EXIT)
        PUSH(*advice, "To count VM exits, run this as root, or add --qmp or --domain.");
    if (explanation->has_vms != FLAG_YES)
        return;
    if (events & ON_USER_EXIT)
        PUSH(*advice, "To pay less and stay protected, give VMs virtio devices with "
                      "vhost and ioeventfd, and give busy vCPUs their own CPUs.");
    else if (events & ON_VM_EXIT)
        PUSH(*advice, "To pay less and stay protected, make VMs exit less often: use "
                      "virtio devices, and APICv or AVIC.");
    if (swaps && texts_have(&host->features, "BHI_CTRL"))
        PUSH(*advice, "A guest pays the SPEC_CTRL swap unless it is shown BHI_CTRL, "
                      "as with QEMU's -cpu host,bhi-ctrl=on.");
}

void explain_in_words(struct result *result)
{
    struct explanation *explanation = explanation_of(result);
    bool lacks_calls = texts_have(&explanation->workload.at_least, event_names[EVENT_SYSCALL]);

    explanation->conclusion = conclusion(result);
    if (is_of_program(explanation)) {
        advise_program(explanation);
        note_controls(explanation);
    }
    advise_on_flaws(explanation, &result->host);
    EACH(row, explanation->rows) {
        lacks_calls |=
            row->status == ROW_OK && row->events & ON_SYSCALL && !explanation->counts_calls;
    }
    if (lacks_calls)
        PUSH(explanation->notes, "Only root can count every system call.");
    advise_on_vms(explanation, &result->host);
}
