/* A table's rows, cells and code. */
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

uint32_t table_slot(struct table *table, struct code code)
{
    need(table->code_count < ARENA_SLOTS);
    table->codes[table->code_count] = code;
    return table->code_count++;
}

struct cell *table_cell(struct table *table)
{
    need(table->cell_count < MAX_CELLS);
    table->cells[table->cell_count] = (struct cell){.slots = {IN_GUEST, BEFORE_ENTRY, AFTER_EXIT}};
    return &table->cells[table->cell_count++];
}

struct row *table_row(struct table *table, const char *name)
{
    for (uint32_t i = 0; i < table->row_count; i++)
        if (__builtin_strcmp(table->rows[i].name, name) == 0)
            return NULL;
    need(table->row_count < MAX_ROWS);
    struct row *row = &table->rows[table->row_count++];
    *row = (struct row){0};
    format_into(row->name, sizeof(row->name), "%s", name);
    return row;
}

void table_contrast(struct table *table, struct row *row, const struct cell *cell,
                    const struct cell *control)
{
    need(table->contrast_count < MAX_CELLS);
    struct contrast *contrast = &table->contrasts[table->contrast_count++];
    contrast->pair =
        (struct pair){(uint32_t)(cell - table->cells), (uint32_t)(control - table->cells)};
    contrast->launches = 0;
    if (!row->own)
        row->own = contrast;
}

void table_open(struct table *table, const struct abi_exit *exit)
{
    table->exit = exit;
    table->is_host = exit->cause != CAUSE_OTHER;
    table->row_count = table->cell_count = table->contrast_count = table->code_count = 0;
    room_used = 0;
    while (table->code_count <= SPARE_SLOT)
        table_slot(table, sequence_find("none")->code);
    struct cell *none = table_cell(table);
    table_contrast(table, table_row(table, "none"), none, none);
}
