/* Tries a table's rows, and times them. */
#pragma once

#include "guest/standalone/table.h"

void rows_check(struct boot_table *table);
void rows_measure(struct boot_table *table);
