/* From the names in the options to rows that each run one sequence. */
#include "guest/standalone/catalogue.h"

#include "guest/standalone/own_code.h"
#include "guest/standalone/steps.h"

static const struct treatment *treatment_with(struct boot_table *table, struct code code,
                                              bool at_entry)
{
    struct treatment *treatment = table_treatment(table);
    enum place place = at_entry ? BEFORE_ENTRY : AFTER_EXIT;

    treatment->slots[table->is_host ? place : IN_GUEST] = table_slot(table, code);
    return treatment;
}

static void add_pair(struct boot_table *table, struct boot_row *row, struct code code,
                     bool at_entry)
{
    const struct treatment *treatment = treatment_with(table, code, at_entry),
                           *control = table->treatments;

    row->is_inline = code_is_inline(code);
    if (row->is_inline) {
        row->control = "none-inline";
        control = treatment_with(table, sequence_find(row->control)->code, at_entry);
    }
    table_add_pair(table, row, treatment, control);
}

static struct boot_row *add_sequence(struct boot_table *table, const char *name,
                                     const struct sequence *sequence, struct code code,
                                     bool at_entry)
{
    struct boot_row *row = table_row(table, name);

    if (!row)
        return NULL;
    row->needs = sequence->needs;
    row->flags = sequence->flags;
    row->probe = sequence->probe;
    row->idle = (sequence->idle_unless & ~cpu.features) != 0;
    row->barrier_slot = table->code_count;
    add_pair(table, row, code, at_entry || sequence->flags & SEQUENCE_ENTRY);
    return row;
}

static void add_loops(struct boot_table *table, const struct name *loops)
{
    const struct sequence *model = sequence_find("bhb-long");
    char name[NAME_SIZE];

    for (uint32_t i = 0, outer, inner; name_loop(loops, i, &outer, &inner); i++) {
        format_into(name, sizeof(name), "%sbhb:%lux%lu", loops->at_entry ? ENTRY_PREFIX : "",
                    (uint64_t)outer, (uint64_t)inner);
        add_sequence(table, name, model, bhb_code(outer, inner, table_room(model->code.size)),
                     loops->at_entry);
    }
}

static void add_delay(struct boot_table *table, const char *name, uint32_t adds, bool at_entry)
{
    struct boot_row *row = table_row(table, name);

    if (!row)
        return;
    const struct treatment *treatment =
        treatment_with(table, delay_code(adds, table_room(delay_size(adds))), at_entry);
    row->control = "delay:0";
    table_add_pair(table, row, treatment,
                   treatment_with(table, delay_code(0, table_room(delay_size(0))), at_entry));
}

static bool add_own(struct boot_table *table, const char *name, const char *file, bool at_entry)
{
    struct boot_row found = {0};

    if (!own_code_find(file, &found))
        return false;
    struct boot_row *row = table_row(table, name);
    if (!row)
        return true;
    row->code = found.code;
    row->sha256 = found.sha256;
    add_pair(table, row, row->code, at_entry);
    return true;
}

static void add_all(struct boot_table *table)
{
    char name[NAME_SIZE];

    FOR_EACH_SEQUENCE(s) {
        /* At the host site, fb-clear-dis has these accesses where KVM has them. */
        if (!(s->flags & SEQUENCE_STEP) && !(table->is_host && s->flags & SEQUENCE_BARE_METAL))
            add_sequence(table, s->name, s, s->code, false);
    }
    for (const char *list = HOST_ROWS; table->is_host && list_next(&list, name);)
        host_row_add(table, name);
}

static void add_auto(struct boot_table *table, const char *name, bool at_entry)
{
    const char *choice = name_of_auto(cpu.features);
    const struct sequence *sequence = sequence_find(choice ? choice : "none");
    struct boot_row *row = add_sequence(table, name, sequence, sequence->code, at_entry);

    if (row)
        row->stands_for = choice;
    if (row && !choice)
        format_into(row->reason, sizeof(row->reason), "%s", NO_AUTO);
}

static bool add_named(struct boot_table *table, const char *text)
{
    struct name name = name_parse(text);
    const struct sequence *sequence = sequence_find(name.bare);

    if (list_has(HOST_ROWS, text)) {
        if (table->is_host)
            host_row_add(table, text);
        return options.host;
    }
    if (is_named(text, "all"))
        add_all(table);
    else if (is_named(name.bare, "auto"))
        add_auto(table, text, name.at_entry);
    else if (sequence && !(sequence->flags & SEQUENCE_STEP))
        add_sequence(table, text, sequence, sequence->code, name.at_entry);
    else if (name.kind == NAME_BHB && name.is_valid)
        add_loops(table, &name);
    else if (name.kind == NAME_DELAY && name.is_valid)
        add_delay(table, text, name.adds, name.at_entry);
    else
        return add_own(table, text, name.bare, name.at_entry);
    return true;
}

void rows_choose(struct boot_table *table)
{
    char name[NAME_SIZE];

    for (const char *list = options.mitigations; list_next(&list, name);)
        if (!add_named(table, name))
            refuse(list_has(HOST_ROWS, name) ? "'%s' needs site=host" : "unknown mitigation '%s'",
                   name);
}
