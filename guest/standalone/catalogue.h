/* The mitigations that the boot image knows by name. */
#pragma once

#include "guest/standalone/table.h"

/* Adds the rows that the options name. */
void rows_choose(struct boot_table *table);
