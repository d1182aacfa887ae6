/* The rows that only the host site has. */
#pragma once

#include "guest/standalone/table.h"

/* name is one of HOST_ROWS. */
void host_row_add(struct boot_table *table, const char *name);
#define HOST_ROWS                                                                                  \
    "spec-ctrl-same,spec-ctrl-switch,fb-clear-dis,ibrs,stibp,bhi-dis-s,bhi-dis-s-toggle,linux"
/* For a row that weighs the toggle. Returns the number of launches. */
uint32_t toggle_savings(const struct boot_row *row, int64_t savings[MAX_LAUNCHES]);
