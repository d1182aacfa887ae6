/* The rows that only the host site has. */
#pragma once

#include "guest/standalone/table.h"

/*
 * Adds the row of that name, or with NULL all of them, if the table is the host site's. False if
 * there is no such row.
 */
bool host_rows_add(struct boot_table *table, const char *name);
/* For a row that weighs the toggle. Returns the number of launches. */
uint32_t toggle_savings(const struct boot_row *row, int64_t savings[MAX_LAUNCHES]);
