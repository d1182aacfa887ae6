/*
 * The effect check on barriers that need no privilege, for hosts with no IBPB or L1D flush:
 * each overwrites the structure by sheer volume. Prints each verdict, then that of doing nothing.
 */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/method/effect.h"

static void nothing(struct sequence_context *context, uint64_t *runs)
{
    (void)context;
    ++*runs;
}

static void flood_cache(struct sequence_context *context, uint64_t *runs)
{
    static volatile uint8_t lines[256 << 10];
    for (size_t i = 0; i < sizeof(lines); i += 64)
        lines[i]++;
    nothing(context, runs);
}

/* 65536 indirect jumps: lea rax, [rip + 9]; jmp rax. */
static sequence_fn flood_predictor(void)
{
    static const uint8_t jump[] = {0x48, 0x8d, 0x05, 9, 0, 0, 0, 0xff, 0xe0};
    size_t size = 16 << 16;
    uint8_t *code = mmap(NULL, size + 1, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t at = 0; at < size; at += 16)
        memcpy(code + at, jump, sizeof(jump));
    code[size] = 0xc3;
    return (sequence_fn)(uintptr_t)code;
}

static void check(enum probe probe, sequence_fn barrier)
{
    uint64_t runs = 0;
    struct effect effect = effect_measure(probe, (struct callable){barrier, NULL},
                                          (struct callable){nothing, NULL}, &runs);
    puts(effect_names[effect_judge(&effect)]);
}

int main(void)
{
    check(PROBE_INDIRECT, flood_predictor());
    check(PROBE_CACHE, flood_cache);
    check(PROBE_INDIRECT, nothing);
    check(PROBE_CACHE, nothing);
    return 0;
}
