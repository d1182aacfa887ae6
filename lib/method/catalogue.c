/* Pairs sequences with their controls, and writes the code of delay:N and bhb:OUTERxINNER. */
#include "lib/method/catalogue.h"

/* Register adds: recent Intel cores fold a chain of immediate ones into no time at all. */
static const uint8_t add[] = {0x01, 0xd0}; /* add eax, edx */
static const uint8_t fence[] = {0x0f, 0xae, 0xe8};
static const uint8_t load_count[] = {0xb9};         /* mov ecx, ... */
static const uint8_t repeat[] = {0xff, 0xc9, 0x75}; /* dec ecx; jnz ... */

enum { RET = 0xc3, LINE = 64 };

/*
 * The adds are in a loop, because unrolled ones push the exit's own code out of the CPU's caches.
 * Its counter runs ahead of the chain, so the adds that still wait hide its last misprediction.
 * Every delay makes some further passes, so that the control leaves a like branch history.
 */
enum { ADDS_A_PASS = 32, CONTROL_PASSES = 8 };

static uint8_t *put(uint8_t *at, const void *bytes, size_t size, uint32_t times)
{
    for (; times; times--, at += size)
        __builtin_memcpy(at, bytes, size);
    return at;
}

static uint32_t delay_size(uint32_t adds)
{
    size_t loop = sizeof(load_count) + sizeof(uint32_t) + sizeof(repeat) + sizeof(int8_t);
    size_t chain = (ADDS_A_PASS + adds % ADDS_A_PASS) * sizeof(add);

    return (uint32_t)(2 * sizeof(fence) + loop + chain + 1);
}

static struct code delay_code(uint32_t adds, uint8_t *room)
{
    uint32_t passes = CONTROL_PASSES + adds / ADDS_A_PASS;
    int8_t back = -(int8_t)(ADDS_A_PASS * sizeof(add) + sizeof(repeat) + sizeof(back));
    uint8_t *at = put(room, fence, sizeof(fence), 1);

    at = put(at, load_count, sizeof(load_count), 1);
    at = put(at, &passes, sizeof(passes), 1);
    at = put(at, add, sizeof(add), ADDS_A_PASS);
    at = put(at, repeat, sizeof(repeat), 1);
    at = put(at, &back, sizeof(back), 1);
    at = put(at, add, sizeof(add), adds % ADDS_A_PASS);
    at = put(at, fence, sizeof(fence), 1);
    *at = RET;
    return (struct code){room, delay_size(adds), 0, LINE};
}

const struct sequence *control_for(struct code code)
{
    return sequence_find(code_is_inline(code) ? "none-inline" : "none");
}

struct pairing pairing_of(const struct sequence *sequence)
{
    return (struct pairing){*sequence, *control_for(sequence->code)};
}

uint32_t pairing_room(const struct name *name)
{
    if (name->kind == NAME_DELAY)
        return delay_size(name->adds) + delay_size(0);
    return sequence_find("bhb-long")->code.size;
}

struct pairing pairing_with_counts(const struct name *name, uint8_t *room)
{
    if (name->kind == NAME_DELAY) {
        struct code own = delay_code(name->adds, room), control = delay_code(0, room + own.size);
        return (struct pairing){{.code = own}, {.name = "delay:0", .code = control}};
    }
    struct sequence loop = *sequence_find("bhb-long");
    loop.code.bytes = __builtin_memcpy(room, loop.code.bytes, loop.code.size);
    __builtin_memcpy(room + loop.outer_at, &name->outer.first, sizeof(uint32_t));
    __builtin_memcpy(room + loop.inner_at, &name->inner.first, sizeof(uint32_t));
    return pairing_of(&loop);
}

const char *name_of_auto(uint32_t features)
{
    if (features & FEATURE_BHI_CTRL)
        return "bhb-long-nofence";
    return features & FEATURE_IBPB ? "ibpb" : NULL;
}

void cpu_correct_verw(struct cpu *cpu, bool is_patched_for_tsa, bool has_no_buffer_flaw)
{
    /* On Zen 3 and 4 only the microcode's revision says that VERW clears. */
    if (is_patched_for_tsa)
        cpu->features |= FEATURE_VERW_CLEARS;
    /* An Intel CPU with no such flaw lists MD_CLEAR all the same, for the sake of guests. */
    if (has_no_buffer_flaw && cpu->features & FEATURE_INTEL)
        cpu->features &= ~(uint32_t)FEATURE_VERW_CLEARS;
}

bool sequence_is_idle(const struct sequence *sequence, const struct cpu *cpu)
{
    return (sequence->idle_unless & ~cpu->features) != 0;
}
