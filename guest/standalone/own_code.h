/* The user's own sequences. */
#pragma once

#include "guest/standalone/table.h"

/* Finds a user's sequence among those that `make iso` packed. Gives its SHA-256, or NULL. */
const char *own_code_find(const char *name, struct code *code);
