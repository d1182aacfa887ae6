/* The user's own sequences. */
#pragma once

#include "guest/standalone/table.h"

/* Finds a user's sequence among those that `make iso` packed. */
bool own_code_find(const char *name, struct boot_row *row);
