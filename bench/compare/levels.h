/* The accepted levels in the folder of `check`: one for each CPU model and core type. */
#pragma once

#include "bench/result/identity.h"

struct level {
    const char *cpu; /* in words */
    const char *cpu_key;
    const char *path;      /* where it is, or is to be saved */
    struct result *result; /* NULL if there is none */
    bool has_other_models;
};

/* The level for the CPU of that run. */
int level_find(struct level *level, const char *folder, const struct result *run,
               struct error *error);
/* Where there is no level, fails if the folder has earlier runs on that CPU. */
int level_check_not_lost(const struct level *level, const char *folder, struct error *error);
/* Fails if the run was cut short, or lacks figures. */
int level_check_sound(const struct result *run, struct error *error);
/* Keeps the run in the folder and makes it the level. */
int level_save(const struct level *level, const char *folder, const struct result *run,
               struct error *error);
