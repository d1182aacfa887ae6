/* From the names in the options to rows, by the pairings of lib/method/catalogue.h. */
#include "guest/standalone/standalone.h"

static const struct treatment *treatment_with(struct boot_table *table, struct code code,
                                              bool at_entry)
{
    struct treatment *treatment = table_treatment(table);
    enum place place = at_entry ? BEFORE_ENTRY : AFTER_EXIT;

    treatment->slots[table->is_host ? place : IN_GUEST] = table_slot(table, code);
    return treatment;
}

/* NULL if the table has a row of that name already. */
static struct boot_row *add_pairing(struct boot_table *table, const char *name,
                                    struct pairing pairing)
{
    struct boot_row *row = table_row(table, name);
    bool at_entry = name_parse(name).at_entry || pairing.own.flags & SEQUENCE_ENTRY;

    if (!row)
        return NULL;
    row->code = pairing.own.code;
    row->needs = pairing.own.needs;
    row->flags = pairing.own.flags;
    row->probe = pairing.own.probe;
    row->idle = sequence_is_idle(&pairing.own, &cpu);
    row->is_inline = code_is_inline(row->code);
    row->barrier_slot = table->code_count;
    const struct treatment *treatment = treatment_with(table, row->code, at_entry);
    const struct treatment *control = table->treatments;
    if (!names_match(pairing.control.name, "none")) {
        row->control = pairing.control.name;
        control = treatment_with(table, pairing.control.code, at_entry);
    }
    table_add_pair(table, row, treatment, control);
    return row;
}

static void add_counted(struct boot_table *table, const char *text)
{
    struct name name = name_parse(text);

    add_pairing(table, text, pairing_with_counts(&name, table_room(pairing_room(&name))));
}

static void add_loops(struct boot_table *table, const struct name *loops)
{
    char name[NAME_SIZE];

    for (uint32_t i = 0, outer, inner; name_loop(loops, i, &outer, &inner); i++) {
        format_into(name, sizeof(name), "%sbhb:%lux%lu", loops->at_entry ? ENTRY_PREFIX : "",
                    (uint64_t)outer, (uint64_t)inner);
        add_counted(table, name);
    }
}

static bool add_own(struct boot_table *table, const char *name, const char *file)
{
    struct sequence own = {0};
    const char *sha256 = own_code_find(file, &own.code);
    struct boot_row *row = sha256 ? add_pairing(table, name, pairing_of(&own)) : NULL;

    if (row)
        row->sha256 = sha256;
    return sha256 != NULL;
}

static void add_all(struct boot_table *table)
{
    /* At the host site, fb-clear-dis has the bare-metal accesses where KVM has them. */
    uint32_t left_out = SEQUENCE_STEP | (table->is_host ? SEQUENCE_BARE_METAL : 0);

    FOR_EACH_SEQUENCE(s) {
        if (!(s->flags & left_out))
            add_pairing(table, s->name, pairing_of(s));
    }
    host_rows_add(table, NULL);
}

static void add_auto(struct boot_table *table, const char *name)
{
    const char *choice = name_of_auto(cpu.features);
    struct boot_row *row =
        add_pairing(table, name, pairing_of(sequence_find(choice ? choice : "none")));

    if (row)
        row->stands_for = choice;
    if (row && !choice)
        format_into(row->reason, sizeof(row->reason), "%s", NO_AUTO);
}

static void add_named(struct boot_table *table, const char *text)
{
    struct name name = name_parse(text);
    const struct sequence *sequence = sequence_find(name.bare);

    if (host_rows_add(table, text)) {
        if (!options.host)
            refuse("'%s' needs site=host", text);
    } else if (names_match(text, "all")) {
        add_all(table);
    } else if (names_match(name.bare, "auto")) {
        add_auto(table, text);
    } else if (sequence && !(sequence->flags & SEQUENCE_STEP)) {
        add_pairing(table, text, pairing_of(sequence));
    } else if (name.kind == NAME_BHB && name.is_valid) {
        add_loops(table, &name);
    } else if (name.kind == NAME_DELAY && name.is_valid) {
        add_counted(table, text);
    } else if (!add_own(table, text, name.bare)) {
        refuse("unknown mitigation '%s'", text);
    }
}

void rows_choose(struct boot_table *table)
{
    char name[NAME_SIZE];

    for (const char *list = options.mitigations; list_next(&list, name);)
        add_named(table, name);
}
