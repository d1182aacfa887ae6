/* Regions. Each allocation is one of the C library's, so that a sanitiser still checks it. */
#include "lib/base/base.h"

/* What lies before the caller's memory. */
struct allocation {
    struct allocation *older;
    struct allocation **link; /* which points to this one */
};

static struct region lasting, *current = &lasting;

void *allocated(void *memory)
{
    if (!memory) {
        fputs("exitbench: out of memory; give it smaller files or raise `ulimit -v`\n", stderr);
        _exit(STATUS_FAILED);
    }
    return memory;
}

/* Makes its neighbours point to it, and gives the caller's memory. */
static void *link_in(struct allocation *allocation)
{
    *allocation->link = allocation;
    if (allocation->older)
        allocation->older->link = &allocation->older;
    return allocation + 1;
}

void *allocate(size_t count, size_t size)
{
    struct allocation *allocation = NULL;

    if (!__builtin_mul_overflow(count, size, &size) && size <= PTRDIFF_MAX)
        allocation = calloc(1, sizeof(*allocation) + size);
    allocation = allocated(allocation);
    *allocation = (struct allocation){current->newest, &current->newest};
    return link_in(allocation);
}

void *duplicate(const void *data, size_t size)
{
    void *copy = allocate(size + 1, 1);

    /* An empty list has no items to point to. */
    return size ? memcpy(copy, data, size) : copy;
}

void *reallocate(void *memory, size_t size)
{
    if (!memory)
        return allocate(size, 1);
    struct allocation *allocation = (struct allocation *)memory - 1;
    return link_in(allocated(realloc(allocation, sizeof(*allocation) + size)));
}

void release(void *memory)
{
    if (!memory)
        return;
    struct allocation *allocation = (struct allocation *)memory - 1;
    *allocation->link = allocation->older;
    if (allocation->older)
        allocation->older->link = allocation->link;
    free(allocation);
}

struct region *region_new(void)
{
    struct region *region = allocate(1, sizeof(*region));

    *region = (struct region){.outer = current, .older = current->last_inner};
    current->last_inner = region;
    return region;
}

struct region *region_enter(struct region *region)
{
    struct region *left = current;

    current = region;
    return left;
}

void region_empty(struct region *region)
{
    for (; region->last_inner; region->last_inner = region->last_inner->older)
        region_empty(region->last_inner);
    while (region->newest) {
        struct allocation *allocation = region->newest;

        region->newest = allocation->older;
        free(allocation);
    }
}

void scratch_begin(void)
{
    current = region_new();
}

void scratch_end(void)
{
    region_empty(current);
    current = current->outer;
}
