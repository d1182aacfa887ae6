/* Places code at random addresses, so that no lucky one decides a comparison. */
#include "guest/shared/arena.h"

#include "guest/shared/random.h"

enum { LINE = 64, INT3 = 0xcc };

static void write_counter(uint8_t *at, uint32_t slot, const uint8_t *target)
{
    /* inc qword [rsi + 8 * slot]; jmp target */
    static const uint8_t counter[COUNTER_SIZE] = {0x48, 0xff, 0x86, 0, 0, 0, 0, 0xe9, 0, 0, 0, 0};
    uint32_t displacement = slot * 8;
    __builtin_memset(at, INT3, LINE);
    __builtin_memcpy(at, counter, sizeof(counter));
    __builtin_memcpy(at + 3, &displacement, 4);
    branch_patch(at + sizeof(counter), target);
}

bool arena_fill(uint8_t *arena, const struct code *codes, uint32_t count, uint64_t *random,
                uint32_t *entries)
{
    uint32_t order[ARENA_SLOTS];
    if (count > ARENA_SLOTS)
        return false;
    random_order(random, order, count);
    uint64_t next = (uint64_t)random_below(random, 1024) * LINE;
    for (uint32_t i = 0; i < count; i++) {
        const struct code *code = &codes[order[i]];
        uint64_t start = align_up(next + LINE + (uint64_t)random_below(random, 4) * LINE,
                                  MOST(code->alignment, LINE));
        /* The spare INT3s catch code that runs off its end. */
        next = align_up(start + code->size + 16, LINE);
        if (next > ARENA_SIZE)
            return false;
        __builtin_memcpy(arena + start, code->bytes, code->size);
        __builtin_memset(arena + start + code->size, INT3, next - start - code->size);
        entries[order[i]] = (uint32_t)(start - LINE);
        write_counter(arena + start - LINE, order[i], arena + start + code->entry);
    }
    return true;
}
