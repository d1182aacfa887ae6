/* A table's rows, treatments and code. */
#include "guest/standalone/standalone.h"

static uint32_t room_used;

static void need(bool has_room)
{
    if (!has_room)
        refuse("%s for one boot; name fewer", "too many mitigations");
}

uint8_t *table_room(uint32_t size)
{
    static uint8_t room[ARENA_SIZE / 2];

    need(size <= sizeof(room) - room_used);
    room_used += size;
    return room + room_used - size;
}

uint32_t table_slot(struct boot_table *table, struct code code)
{
    need(table->code_count < ARENA_SLOTS);
    table->codes[table->code_count] = code;
    return table->code_count++;
}

struct treatment *table_treatment(struct boot_table *table)
{
    need(table->treatment_count < MAX_TREATMENTS);
    table->treatments[table->treatment_count] =
        (struct treatment){.slots = {IN_GUEST, BEFORE_ENTRY, AFTER_EXIT},
                           .spec_ctrl = machine.baseline.spec_ctrl,
                           .guest_spec_ctrl = machine.baseline.spec_ctrl,
                           .modes = machine.baseline.modes};
    return &table->treatments[table->treatment_count++];
}

struct boot_row *table_row(struct boot_table *table, const char *name)
{
    for (uint32_t i = 0; i < table->row_count; i++)
        if (__builtin_strcmp(table->rows[i].name, name) == 0)
            return NULL;
    need(table->row_count < MAX_ROWS);
    struct boot_row *row = &table->rows[table->row_count++];
    *row = (struct boot_row){0};
    format_into(row->name, sizeof(row->name), "%s", name);
    return row;
}

void table_add_pair(struct boot_table *table, struct boot_row *row,
                    const struct treatment *treatment, const struct treatment *control)
{
    need(table->pair_count < MAX_TREATMENTS);
    struct pair_figures *figures = &table->pairs[table->pair_count++];
    figures->pair = (struct pair){(uint32_t)(treatment - table->treatments),
                                  (uint32_t)(control - table->treatments), 0};
    figures->launches = 0;
    if (!row->own)
        row->own = figures;
}

void table_open(struct boot_table *table, const struct abi_exit *exit)
{
    table->exit = exit;
    table->is_host = exit->cause != CAUSE_OTHER;
    table->row_count = table->treatment_count = table->pair_count = table->code_count = 0;
    room_used = 0;
    while (table->code_count <= SPARE_SLOT)
        table_slot(table, sequence_find("none")->code);
    struct treatment *none = table_treatment(table);
    table_add_pair(table, table_row(table, "none"), none, none);
}
