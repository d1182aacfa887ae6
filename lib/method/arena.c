/* Places code at random addresses, so that no lucky one decides a comparison. */
#include "lib/method/arena.h"

#include "lib/method/random.h"

enum { LINE = 64, INT3 = 0xcc, CALL = 0xe8, JMP = 0xe9, BRANCH_SIZE = 5 };
/* Behind a counter stands the distance to its code's inline tail, or 0. */
enum { TAIL_AT = 32 };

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
        uint32_t tail = code_is_inline(*code) ? LINE + code->size - INLINE_TAIL_SIZE : 0;
        __builtin_memcpy(arena + start - LINE + TAIL_AT, &tail, sizeof(tail));
    }
    return true;
}

static uint8_t *tail_of(uint8_t *entry)
{
    uint32_t distance;

    __builtin_memcpy(&distance, entry + TAIL_AT, sizeof(distance));
    return distance ? entry + distance : NULL;
}

void arena_link(uint8_t *call_end, uint8_t *entry)
{
    uint8_t *tail = tail_of(entry);

    call_end[-BRANCH_SIZE] = tail ? JMP : CALL;
    branch_patch(call_end, entry);
    if (!tail)
        return;
    tail[0] = JMP;
    branch_patch(tail + BRANCH_SIZE, call_end);
}

void arena_unlink(uint8_t *entry)
{
    uint8_t *tail = tail_of(entry);

    if (tail)
        __builtin_memcpy(tail, INLINE_TAIL, INLINE_TAIL_SIZE);
}
