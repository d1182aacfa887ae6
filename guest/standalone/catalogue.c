/* From the names in the options to rows that each run one sequence. */
#include "guest/standalone/catalogue.h"
#include "guest/shared/counted.h"
#include "guest/standalone/own_code.h"
#include "guest/standalone/steps.h"

#define ENTRY_PREFIX "entry:" /* runs a sequence before the entry, wherever Linux has it */

struct range {
    uint32_t first, last;
};

static const struct treatment *treatment_with(struct boot_table *table, struct code code,
                                              bool at_entry)
{
    struct treatment *treatment = table_treatment(table);
    enum place place = at_entry ? BEFORE_ENTRY : AFTER_EXIT;

    treatment->slots[table->is_host ? place : IN_GUEST] = table_slot(table, code);
    return treatment;
}

static void add_sequence(struct boot_table *table, const char *name,
                         const struct sequence *sequence, struct code code, bool at_entry)
{
    struct boot_row *row = table_row(table, name);

    if (!row)
        return;
    row->needs = sequence->needs;
    row->flags = sequence->flags;
    row->probe = sequence->probe;
    row->idle = (sequence->idle_unless & ~cpu.features) != 0;
    row->barrier_slot = table->code_count;
    table_add_pair(table, row,
                   treatment_with(table, code, at_entry || sequence->flags & SEQUENCE_ENTRY),
                   table->treatments);
}

/* Returns what follows the number, or NULL if there is none within the limit. */
static const char *scan(const char *text, uint32_t limit, uint32_t *value)
{
    const char *start = text;

    for (*value = 0; *text >= '0' && *text <= '9' && *value <= limit; text++)
        *value = *value * 10 + (uint32_t)(*text - '0');
    return text > start && *value <= limit ? text : NULL;
}

static const char *scan_range(const char *text, struct range *range)
{
    text = text ? scan(text, MAX_LOOP_COUNT, &range->first) : NULL;
    range->last = range->first;
    if (text && after_prefix(text, ".."))
        text = scan(text + 2, MAX_LOOP_COUNT, &range->last);
    return range->first >= 1 && range->first <= range->last ? text : NULL;
}

static bool add_loops(struct boot_table *table, const char *counts, bool at_entry)
{
    const struct sequence *model = sequence_find("bhb-long");
    struct range outer = {0}, inner = {0};
    char name[NAME_SIZE];

    counts = scan_range(counts, &outer);
    counts = scan_range(counts ? after_prefix(counts, "x") : NULL, &inner);
    if (!counts || *counts)
        return false;
    for (uint32_t o = outer.first; o <= outer.last; o++) {
        for (uint32_t i = inner.first; i <= inner.last; i++) {
            format_into(name, sizeof(name), "%sbhb:%lux%lu", at_entry ? ENTRY_PREFIX : "",
                        (uint64_t)o, (uint64_t)i);
            add_sequence(table, name, model, bhb_code(o, i, table_room(model->code.size)),
                         at_entry);
        }
    }
    return true;
}

static bool add_delay(struct boot_table *table, const char *name, const char *count, bool at_entry)
{
    uint32_t adds;
    const char *end = count ? scan(count, MAX_ADDS, &adds) : NULL;

    if (!end || *end)
        return false;
    struct boot_row *row = table_row(table, name);
    if (!row)
        return true;
    const struct treatment *treatment =
        treatment_with(table, delay_code(adds, table_room(delay_size(adds))), at_entry);
    row->control = "delay:0";
    table_add_pair(table, row, treatment,
                   treatment_with(table, delay_code(0, table_room(delay_size(0))), at_entry));
    return true;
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
    table_add_pair(table, row, treatment_with(table, row->code, at_entry), table->treatments);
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

static bool add_named(struct boot_table *table, const char *name)
{
    bool at_entry = after_prefix(name, ENTRY_PREFIX) != NULL;
    const char *bare = at_entry ? after_prefix(name, ENTRY_PREFIX) : name;
    const struct sequence *sequence = sequence_find(bare);

    if (list_has(HOST_ROWS, name)) {
        if (table->is_host)
            host_row_add(table, name);
        return options.host;
    }
    if (is_named(name, "all"))
        add_all(table);
    else if (sequence && !(sequence->flags & SEQUENCE_STEP))
        add_sequence(table, name, sequence, sequence->code, at_entry);
    else
        return add_loops(table, after_prefix(bare, "bhb:"), at_entry) ||
               add_delay(table, name, after_prefix(bare, "delay:"), at_entry) ||
               add_own(table, name, bare, at_entry);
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
