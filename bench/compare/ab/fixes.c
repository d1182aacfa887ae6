/* Sets the fixes that guests report against each other, and against the host's. */
#include "bench/compare/ab/fixes.h"

#include "bench/compare/records/comparison.h"
#include "bench/result/kernel.h"

#define ON_VMS (ON_AN_EXIT | ON_DEVICE_VM | ON_SOME_EXIT)

/* A guest that runs no VM of its own cannot show a fix that only VMs pay for. */
static struct texts fixes_of(const struct host_record *host)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
    struct texts names = {0};

    EACH(step, steps) {
        if (step.events & ~(uint32_t)ON_VMS)
            texts_add_once(&names, step.name);
    }
    return names;
}

/* One fix can serve several flaws, and stops only when all of their options are given. */
struct texts options_of_fixes(const struct host_record *guest)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(guest);
    SCOPED(texts) fixes = fixes_of(guest);
    struct texts sides = {0};

    EACH(fix, fixes) {
        SCOPED(texts) options = {0};
        EACH(step, steps) {
            if (same_text(step.name, fix) && step.boot_option)
                texts_add_once(&options, step.boot_option);
        }
        if (options.count)
            texts_add_once(&sides, texts_join(&options, " "));
    }
    PUSH(sides, "mitigations=off");
    return sides;
}

/* The fixes that the first runs, and neither of the others does; or NULL. */
static const char *only_in(const struct host_record *first, const struct host_record *second,
                           const struct host_record *third)
{
    SCOPED(texts) own = fixes_of(first), others = fixes_of(second), more = fixes_of(third);
    SCOPED(texts) names = {0};

    EACH(fix, own) {
        if (!texts_have(&others, fix) && !texts_have(&more, fix))
            PUSH(names, fix);
    }
    return or_else(texts_in_words(&names), NULL);
}

const char *guest_against_host(const struct host_record *guest, const struct host_record *host)
{
    const char *lacking = only_in(host, guest, guest), *added = only_in(guest, host, host);
    bool hides_control =
        texts_have(&host->features, "BHI_CTRL") && !texts_have(&guest->features, "BHI_CTRL");

    if (!lacking && !added)
        return NULL;
    return textf("The guest chose other fixes than this host. It lacks: %s. It adds: %s.%s",
                 or_else(lacking, "none"), or_else(added, "none"),
                 hides_control ? " QEMU hides the CPU's BHI_CTRL before its release 9.2." : "");
}

/* Equal for two kernels that keep the same bits set in SPEC_CTRL. */
static const char *spec_ctrl_bits(const struct host_record *host)
{
    SCOPED(kernel_steps) steps = kernel_steps_of(host);
    SCOPED(texts) clauses = {0};

    EACH(step, steps) {
        if (step.action == RUNS_SPEC_CTRL_SWAP)
            PUSH(clauses, step.clause);
    }
    return texts_join(&clauses, ", ");
}

static void describe_side(struct texts *marks, const struct host_record *own,
                          const struct host_record *first, const struct host_record *host)
{
    const char *lost = only_in(first, own, own), *gained = only_in(own, first, first);
    const char *foreign = only_in(first, own, host);
    bool first_matches = same_text(spec_ctrl_bits(first), spec_ctrl_bits(host));
    bool own_matches = same_text(spec_ctrl_bits(own), spec_ctrl_bits(host));

    if (lost)
        PUSH(*marks, textf("without %s", lost));
    if (gained)
        PUSH(*marks, textf("with %s", gained));
    if (foreign)
        PUSH(*marks, textf("this host does not run %s", foreign));
    if (!lost && !gained && !same_text(own->boot_options, first->boot_options))
        PUSH(*marks, "NO EFFECT: it changed no fix in the guest");
    if (first_matches != own_matches)
        PUSH(*marks, textf("%s SPEC_CTRL differs from the host's, which slows each of its VM exits "
                           "by two MSR writes",
                           own_matches ? "the first guest's" : "this guest's"));
}

void describe_guests(struct result *comparison, const struct contest *contest,
                     const struct host_record *host)
{
    const struct host_record *first = &contest->sides.items[0].turns.items[0]->host;

    EACH(row, comparison_of(comparison)->rows) {
        EACH(side, contest->sides) {
            if (same_text(row->column, side.name))
                describe_side(&row->differences, &side.turns.items[0]->host, first, host);
        }
    }
    comparison_of(comparison)->next =
        "A guest cannot show the host's own fixes for VMs, its microcode or SMT, and nested paging "
        "changes what page table isolation costs.";
}
