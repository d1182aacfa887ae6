/* The rows that are made of steps around the exit, or of bits that are left on. */
#include "guest/standalone/standalone.h"

enum { LINE = 64, INT3 = 0xcc };
/* For each exit, where the FB_CLEAR_DIS toggle is weighed against them. */
enum { GUEST_VERWS = 16 };

static uint32_t size_without_return(struct code code)
{
    return code.size - (code_is_inline(code) ? INLINE_TAIL_SIZE : 1);
}

/*
 * Joins sequences without their RETs, so that the whole has no call or return that Linux lacks.
 * Padding before its entry keeps a BHB loop at the start of a line.
 */
static struct code join(const struct sequence *const *parts, uint32_t count)
{
    uint32_t size = 0, entry = 0;

    for (uint32_t i = 0; i < count; i++) {
        if (parts[i]->outer_at)
            entry = (LINE - size % LINE) % LINE;
        size += size_without_return(parts[i]->code);
    }
    uint8_t *bytes = table_room(entry + size + INLINE_TAIL_SIZE), *next = bytes + entry;
    __builtin_memset(bytes, INT3, entry);
    for (uint32_t i = 0; i < count; i++) {
        __builtin_memcpy(next, parts[i]->code.bytes, size_without_return(parts[i]->code));
        next += size_without_return(parts[i]->code);
    }
    __builtin_memcpy(next, INLINE_TAIL, INLINE_TAIL_SIZE);
    return (struct code){bytes, entry + size + INLINE_TAIL_SIZE, entry, LINE};
}

/*
 * A treatment that runs the steps inline, perhaps without one, and has only their bits on. The row
 * gains what they need.
 */
static struct treatment *treatment_of(struct boot_table *table, struct boot_row *row,
                                      const struct step *const *steps, uint32_t count,
                                      const struct step *left_out)
{
    struct treatment *treatment = table_treatment(table);

    row->is_inline = true;
    treatment->spec_ctrl = treatment->modes = 0;
    for (enum place place = BEFORE_ENTRY; place < PLACES; place++) {
        const struct sequence *parts[MAX_STEPS];
        uint32_t found = 0;
        for (uint32_t i = 0; i < count; i++) {
            const char *name =
                place == BEFORE_ENTRY ? steps[i]->before_entry : steps[i]->after_exit;
            if (steps[i] == left_out)
                continue;
            treatment->spec_ctrl |= steps[i]->spec_ctrl;
            treatment->modes |= steps[i]->modes;
            if (!name)
                continue;
            parts[found] = sequence_find(name);
            row->needs |= parts[found++]->needs;
        }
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

static struct treatment *with_bits(struct treatment *treatment, uint32_t host, uint32_t guest)
{
    treatment->spec_ctrl = host;
    treatment->guest_spec_ctrl = guest;
    return treatment;
}

static struct treatment *on_baseline(struct treatment *treatment)
{
    treatment->modes = machine.baseline.modes;
    return with_bits(treatment, machine.baseline.spec_ctrl, machine.baseline.spec_ctrl);
}

/* The control of steps: the same jumps, with no step and no bit of ours. */
static struct treatment *no_steps(struct boot_table *table, struct boot_row *row)
{
    row->control = "none-inline";
    return treatment_of(table, row, NULL, 0, NULL);
}

static struct treatment *switching(struct boot_table *table, struct boot_row *row)
{
    static const struct step by_kvm = {"", "spec-ctrl-to-guest", "spec-ctrl-to-host", 0, 0},
                             by_the_cpu = {0};
    bool has_hardware = cpu.features & FEATURE_V_SPEC_CTRL;

    row->needs = FEATURE_SPEC_CTRL;
    if (has_hardware)
        row->note = "this CPU switches SPEC_CTRL itself (V_SPEC_CTRL), so no MSR is written";
    return treatment_of_one(table, row, has_hardware ? &by_the_cpu : &by_kvm);
}

static void add_switch(struct boot_table *table, struct boot_row *row, struct switched_bits bits,
                       uint32_t control_bits)
{
    struct treatment *treatment = with_bits(switching(table, row), bits.host, bits.guest);

    table_add_pair(table, row, treatment,
                   with_bits(switching(table, row), control_bits, control_bits));
    row->control = "spec-ctrl-same";
    if (bits.guest & SPEC_CTRL_SSBD)
        row->note = "the CPU switches SPEC_CTRL itself (V_SPEC_CTRL); the guest has SSBD on and "
                    "the host has not";
}

static void require_bit(struct boot_row *row, uint32_t bit)
{
    row->lacks_feature = !(cpu.spec_ctrl_bits & bit);
    if (row->lacks_feature)
        format_into(row->reason, sizeof(row->reason), "the CPU has no such bit in SPEC_CTRL");
    else if (machine.spec_ctrl & bit)
        format_into(row->reason, sizeof(row->reason), "the firmware left it on");
}

/* A host with BHI_DIS_S and a guest without, against neither, where bhb-long would run. */
static void add_bhi_toggle(struct boot_table *table, struct boot_row *row)
{
    uint32_t others = machine.baseline.spec_ctrl & ~(uint32_t)SPEC_CTRL_BHI_DIS_S;

    add_switch(table, row, (struct switched_bits){others | SPEC_CTRL_BHI_DIS_S, others}, others);
    require_bit(row, SPEC_CTRL_BHI_DIS_S);
}

static void add_toggle(struct boot_table *table, struct boot_row *row)
{
    static const struct step toggle = {"", "fb-clear-off", "fb-clear-on", 0, 0};
    const struct sequence *verws[GUEST_VERWS];

    for (size_t i = 0; i < GUEST_VERWS; i++)
        verws[i] = sequence_find("verw");
    struct treatment *alone = on_baseline(treatment_of_one(table, row, &toggle));
    table_add_pair(table, row, alone, on_baseline(no_steps(table, row)));
    struct treatment *with = on_baseline(treatment_of_one(table, row, &toggle)),
                     *without = on_baseline(no_steps(table, row));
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
    struct treatment *with = with_bits(table_treatment(table), bit, bit),
                     *without = with_bits(table_treatment(table), 0, 0);

    with->modes = without->modes = 0;
    table_add_pair(table, row, with, without);
    row->control = "firmware";
    require_bit(row, bit);
}

static void add_profile(struct boot_table *table, struct boot_row *row)
{
    const struct profile *profile = &row->profile;

    row->profile = profile_for(&cpu, machine.firmware);
    const struct treatment *whole = treatment_of(table, row, profile->steps, profile->count, NULL);
    table_add_pair(table, row, whole, no_steps(table, row));
    row->control = "firmware";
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

static void add_same(struct boot_table *table, struct boot_row *row)
{
    table_add_pair(table, row, on_baseline(switching(table, row)),
                   on_baseline(no_steps(table, row)));
}

static void add_usual_switch(struct boot_table *table, struct boot_row *row)
{
    struct switched_bits bits = switched_bits_for(&cpu);

    add_switch(table, row, bits, bits.host);
}

static const struct host_row {
    const char *name;
    void (*add)(struct boot_table *table, struct boot_row *row);
    uint32_t bit; /* of SPEC_CTRL, for a row that only leaves it on */
} host_rows[] = {
    {"spec-ctrl-same", .add = add_same},         {"spec-ctrl-switch", .add = add_usual_switch},
    {"fb-clear-dis", .add = add_toggle},         {"ibrs", .bit = SPEC_CTRL_IBRS},
    {"stibp", .bit = SPEC_CTRL_STIBP},           {"bhi-dis-s", .bit = SPEC_CTRL_BHI_DIS_S},
    {"bhi-dis-s-toggle", .add = add_bhi_toggle}, {"linux", .add = add_profile},
};

bool host_rows_add(struct boot_table *table, const char *name)
{
    bool is_known = false;

    for (const struct host_row *kind = host_rows; kind < host_rows + COUNT(host_rows); kind++) {
        if (name && !names_match(name, kind->name))
            continue;
        is_known = true;
        struct boot_row *row = table->is_host ? table_row(table, kind->name) : NULL;
        if (row && kind->add)
            kind->add(table, row);
        else if (row)
            add_bit(table, row, kind->bit);
    }
    return is_known;
}
