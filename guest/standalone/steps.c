/* The rows that are made of steps around the exit, or of bits that are left on. */
#include "guest/standalone/steps.h"
#include "guest/standalone/machine.h"

enum { LINE = 64, RET = 0xc3, INT3 = 0xcc };
/* For each exit, where the FB_CLEAR_DIS toggle is weighed against them. */
enum { GUEST_VERWS = 16 };

/*
 * Joins sequences without their RETs, so that the whole has no call or return that Linux lacks.
 * Padding before its entry keeps a BHB loop at the start of a line.
 */
static struct code join(const struct sequence *const *parts, uint32_t count)
{
    uint32_t size = 1, entry = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (parts[i]->outer_at)
            entry = (LINE - (size - 1) % LINE) % LINE;
        size += parts[i]->code.size - 1;
    }
    uint8_t *bytes = table_room(entry + size), *next = bytes + entry;
    __builtin_memset(bytes, INT3, entry);
    for (uint32_t i = 0; i < count; i++) {
        __builtin_memcpy(next, parts[i]->code.bytes, parts[i]->code.size - 1);
        next += parts[i]->code.size - 1;
    }
    *next = RET;
    return (struct code){bytes, entry + size, entry, LINE};
}

/* A treatment that runs the steps, perhaps without one. The row gains what they need. */
static struct treatment *treatment_of(struct boot_table *table, struct boot_row *row,
                                      const struct step *const *steps, uint32_t count,
                                      const struct step *left_out)
{
    struct treatment *treatment = table_treatment(table);

    for (enum place place = BEFORE_ENTRY; place < PLACES; place++) {
        const struct sequence *parts[MAX_STEPS];
        uint32_t found = 0;
        for (uint32_t i = 0; i < count; i++) {
            const char *name =
                place == BEFORE_ENTRY ? steps[i]->before_entry : steps[i]->after_exit;
            if (steps[i] == left_out)
                continue;
            treatment->spec_ctrl |= steps[i]->spec_ctrl;
            treatment->efer |= steps[i]->efer;
            if (!name)
                continue;
            parts[found] = sequence_find(name);
            row->needs |= parts[found++]->needs;
        }
        if (found)
            treatment->slots[place] = table_slot(table, join(parts, found));
    }
    /* A Linux guest makes the same choices as its host. */
    treatment->guest_spec_ctrl = treatment->spec_ctrl;
    return treatment;
}

static struct treatment *treatment_of_one(struct boot_table *table, struct boot_row *row,
                                          const struct step *step)
{
    return treatment_of(table, row, &step, 1, NULL);
}

static void add_switch(struct boot_table *table, struct boot_row *row, bool differs)
{
    static const struct step by_kvm = {"", "spec-ctrl-to-guest", "spec-ctrl-to-host", 0, 0},
                             by_the_cpu = {0};
    const struct step *step = cpu.features & FEATURE_V_SPEC_CTRL ? &by_the_cpu : &by_kvm;
    struct treatment *treatment = treatment_of_one(table, row, step), *control = table->treatments;

    row->needs = FEATURE_SPEC_CTRL;
    if (step == &by_the_cpu)
        row->note = "this CPU switches SPEC_CTRL itself (V_SPEC_CTRL), so no MSR is written";
    if (differs) {
        /* The usual case: a host with IBRS on, and a guest without. */
        control = treatment_of_one(table, row, step);
        treatment->spec_ctrl = cpu.spec_ctrl_bits & -cpu.spec_ctrl_bits;
        control->spec_ctrl = control->guest_spec_ctrl = treatment->spec_ctrl;
        row->control = "spec-ctrl-same";
    }
    table_add_pair(table, row, treatment, control);
}

static void add_toggle(struct boot_table *table, struct boot_row *row)
{
    static const struct step toggle = {"", "fb-clear-off", "fb-clear-on", 0, 0};
    const struct sequence *verws[GUEST_VERWS];

    for (size_t i = 0; i < GUEST_VERWS; i++)
        verws[i] = sequence_find("verw");
    table_add_pair(table, row, treatment_of_one(table, row, &toggle), table->treatments);
    struct treatment *with = treatment_of_one(table, row, &toggle),
                     *without = table_treatment(table);
    with->slots[IN_GUEST] = without->slots[IN_GUEST] = table_slot(table, join(verws, GUEST_VERWS));
    table_add_pair(table, row, with, without);
    row->weighs_toggle = true;
}

/* Among the guest's VERWs the toggle costs less, by what it saves on each. */
uint32_t toggle_savings(const struct boot_row *row, int64_t savings[MAX_LAUNCHES])
{
    const struct pair_figures *alone = &row->own[0], *among_verws = &row->own[1];
    uint32_t count = LEAST(alone->launches, among_verws->launches);

    for (uint32_t i = 0; i < count; i++)
        savings[i] = (alone->cost[i] - among_verws->cost[i]) / GUEST_VERWS;
    return count;
}

static void add_bit(struct boot_table *table, struct boot_row *row, uint32_t bit)
{
    table_add_pair(table, row, treatment_of_one(table, row, &(struct step){.spec_ctrl = bit}),
                   table->treatments);
    row->lacks_feature = !(cpu.spec_ctrl_bits & bit);
    if (row->lacks_feature)
        format_into(row->reason, sizeof(row->reason), "the CPU has no such bit in SPEC_CTRL");
    else if (machine.spec_ctrl & bit)
        format_into(row->reason, sizeof(row->reason),
                    "the firmware left it on, so the baseline has it");
}

static void add_profile(struct boot_table *table, struct boot_row *row)
{
    const struct profile *profile = &row->profile;

    row->profile = profile_for(&cpu, machine.capabilities);
    const struct treatment *whole = treatment_of(table, row, profile->steps, profile->count, NULL);
    table_add_pair(table, row, whole, table->treatments);
    for (uint32_t i = 0; i < profile->count; i++) {
        const struct sequence *last =
            profile->steps[i]->after_exit ? sequence_find(profile->steps[i]->after_exit) : NULL;
        table_add_pair(table, row, whole,
                       treatment_of(table, row, profile->steps, profile->count, profile->steps[i]));
        if (last && last->flags & SEQUENCE_GATED) {
            row->flags = last->flags;
            row->probe = last->probe;
            row->barrier_slot = table_slot(table, last->code);
        }
    }
}

void host_row_add(struct boot_table *table, const char *name)
{
    struct boot_row *row = table_row(table, name);

    if (!row)
        return;
    if (after_prefix(name, "spec"))
        add_switch(table, row, is_named(name, "spec-ctrl-switch"));
    else if (is_named(name, "fb-clear-dis"))
        add_toggle(table, row);
    else if (is_named(name, "linux"))
        add_profile(table, row);
    else if (is_named(name, "bhi-dis-s"))
        add_bit(table, row, SPEC_CTRL_BHI_DIS_S);
    else
        add_bit(table, row, is_named(name, "ibrs") ? SPEC_CTRL_IBRS : SPEC_CTRL_STIBP);
}
