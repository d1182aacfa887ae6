/* The grammar of mitigation names, which is the same on the host and in the boot image. */
#pragma once

#include "lib/method/cpu.h"
#include "lib/method/sequence.h"

enum { MAX_ADDS = 10000000, MAX_LOOP_COUNT = 255 };

#define ENTRY_PREFIX "entry:" /* in the boot image, runs a sequence before the entry */

struct count_range {
    uint32_t first, last, step;
};

/* N, FIRST..LAST or FIRST..LAST..STEP. Gives what follows it, or NULL. text may be NULL. */
const char *range_scan(const char *text, uint32_t limit, struct count_range *range);
uint32_t range_size(struct count_range range);

struct name {
    enum { NAME_PLAIN, NAME_BHB, NAME_DELAY } kind;
    bool is_valid; /* its numbers are well formed, in order and within their limits */
    bool at_entry;
    const char *bare;                /* without ENTRY_PREFIX */
    struct count_range outer, inner; /* of bhb:OUTERxINNER, where each may be a range */
    uint32_t adds;                   /* of delay:N */
};

struct name name_parse(const char *text);
/* The loops of a sweep, by number from 0. False after the last. */
bool name_loop(const struct name *name, uint32_t number, uint32_t *outer, uint32_t *inner);
/* What follows the prefix, or NULL. text may be NULL. */
const char *after_prefix(const char *text, const char *prefix);

/* A typed underscore stands for a hyphen, as in the names of kvm-unit-tests. */
bool names_match(const char *typed, const char *name);
