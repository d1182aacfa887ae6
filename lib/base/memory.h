/*
 * Memory belongs to a region, and goes when that region is emptied. Most of it belongs to the first
 * region, which lasts as long as the program. So only large or repeated work needs to think of it:
 * such work takes a region of its own, or releases its variables with SCOPED (list.h).
 */
#pragma once

#include "lib/method/base.h"

/* Zeroed memory. Running out is not something that a caller could mend, so it ends the program. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* The same rule for what a library allocated, which belongs to no region. */
void *allocated(void *memory) __attribute__((returns_nonnull));
/* A copy, with a NUL after it. */
void *duplicate(const void *data, size_t size) __attribute__((returns_nonnull, malloc));
/* realloc() and free() must never get this memory. What grows stays in its region. */
void *reallocate(void *memory, size_t size) __attribute__((returns_nonnull));
void release(void *memory);

/* Start it zeroed, and do not move it. */
struct region {
    struct allocation *newest;
    struct region *outer;              /* which was current when it was made */
    struct region *last_inner, *older; /* those made in it, and the one made before it */
};

/* A region that is emptied with the current one, or earlier. */
struct region *region_new(void);
/* Makes it the region from which memory is allocated, and gives the one that was. */
struct region *region_enter(struct region *region);
void region_empty(struct region *region);

/*
 * What allocate() gives between these two goes with the second. Interned texts stay, and so does
 * what a library allocated, such as JSON values.
 */
void scratch_begin(void);
void scratch_end(void);
