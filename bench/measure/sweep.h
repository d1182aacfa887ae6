/* A name with ranges in it, such as bhb:1..16x7 or clear.S@PASSES=2..32..2. */
#pragma once

#include "lib/method/names.h"

enum { MOST_RANGES = 4 };

struct sweep {
    size_t count; /* of ranges; a name with none is a sweep of one */
    struct count_range ranges[MOST_RANGES];
    const char *settings[MOST_RANGES];  /* what each range sets */
    const char *texts[MOST_RANGES + 1]; /* before each range, and after the last */
};

struct sweep sweep_parse(const char *name);
double sweep_size(const struct sweep *sweep);
/* Its names by number from 0, with the last range counting fastest. values may be NULL. */
const char *sweep_name(const struct sweep *sweep, size_t number, double values[MOST_RANGES]);
