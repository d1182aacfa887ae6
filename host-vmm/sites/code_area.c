/* Places actions in executable memory. */
#include "host-vmm/sites/code_area.h"

#include <sys/mman.h>

#include "lib/method/random.h"

enum { PAGE = 4096, WISH_PAGES = 1 << 28, AREA_SIZE = AREA_SLOTS * AREA_SLOT_SIZE };
#define LOWEST_WISH 0x500000000000UL

int code_area_fill(uint8_t *arena, const struct action *actions, size_t count, uint64_t *random,
                   uint32_t *entries)
{
    struct code codes[ARENA_SLOTS];
    size_t total = count;
    for (size_t i = 0; i < count; i++) {
        codes[i] = actions[i].code;
        if (actions[i].probe_code.size) {
            codes[count] = actions[i].probe_code;
            total = count + 1;
        }
    }
    if (!arena_fill(arena, codes, (uint32_t)total, random, entries))
        return REFUSE("the sequences together pass the limit of %d KiB; measure fewer at once",
                      ARENA_SIZE >> 10);
    return STATUS_OK;
}

void *code_area_draw(struct code_area *area, size_t size, size_t alignment, uint64_t *random)
{
    uint8_t *slot = area->memory + (size_t)area->slots[area->slots_used++] * AREA_SLOT_SIZE;
    uint32_t places = (uint32_t)((AREA_SLOT_SIZE - size) / alignment);

    return slot + random_below(random, places) * alignment;
}

int code_area_move(struct code_area *area, const struct action *actions, size_t count,
                   uint64_t *random)
{
    uint32_t entries[ARENA_SLOTS];

    madvise(area->memory, AREA_SIZE, MADV_DONTNEED);
    random_order(random, area->slots, AREA_SLOTS);
    area->slots_used = 0;
    uint8_t *arena = code_area_draw(area, ARENA_SIZE, PAGE, random);
    TRY(code_area_fill(arena, actions, count, random, entries));
    for (size_t i = 0; i < count; i++)
        area->callables[i] = (struct callable){(sequence_fn)(uintptr_t)(arena + entries[i]),
                                               &area->routes[i].context};
    return STATUS_OK;
}

int code_area_open(struct code_area *area, const struct action *actions, size_t count,
                   const struct host *host, int vcpu, uint64_t *random)
{
    /* A forked launch would otherwise get the same address as every other of its run. */
    uintptr_t wish = LOWEST_WISH + (uintptr_t)random_below(random, WISH_PAGES) * PAGE;
    int msr = -1;
    memset(area, 0, sizeof(*area));
    area->memory = mmap((void *)wish, AREA_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (area->memory == MAP_FAILED)
        return UNAVAILABLE(
            "cannot map writable code: %s; allow execmem for this program, or raise `ulimit -v`",
            strerror(errno));
    madvise(area->memory, AREA_SIZE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++) {
        if (actions[i].route.kind == ROUTE_MSR && msr < 0)
            TRY(msr_open(host, sched_getcpu(), true, &msr));
        area->routes[i] = actions[i].route;
        route_bind(&area->routes[i], vcpu, msr);
    }
    return code_area_move(area, actions, count, random);
}
