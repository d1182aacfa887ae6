/* The records for `vmm report`. */
#pragma once

#include "guest/standalone/table.h"

void log_begin(void);
void log_table(const struct boot_table *table);
void log_hypervisor(void);
void log_warning(const char *text);
void log_end(int restored);
/* The same on every core, so that their results count as one boot. */
uint64_t boot_id(void);
