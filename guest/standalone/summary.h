/* The result for whoever is watching. */
#pragma once

#include "guest/standalone/table.h"

void summary_header(void);
void summary_warn(const char *text);
void summary_table(const struct boot_table *table);
_Noreturn void summary_show(void);
