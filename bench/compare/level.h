/* The accepted levels in the folder of `check`. */
#pragma once

#include "bench/result/result.h"

/* The folder has an accepted level for each CPU model and core type. */
struct level {
    const char *cpu; /* in words */
    const char *cpu_key;
    const char *path;      /* where it is, or is to be saved */
    struct result *result; /* NULL if there is none */
    bool has_other_models;
};

/* The level for the CPU of that run. */
int level_find(struct level *level, const char *folder, const struct result *run);
/* Where there is no level, fails if the folder has earlier runs on that CPU. */
int level_check_not_lost(const struct level *level, const char *folder);
/* Why the run cannot be a level; or NULL. */
const char *why_unsound(const struct result *run);
