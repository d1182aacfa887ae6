/* Writes the machine code of delay:N and bhb:OUTERxINNER. */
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

uint32_t delay_size(uint32_t adds)
{
    size_t loop = sizeof(load_count) + sizeof(uint32_t) + sizeof(repeat) + sizeof(int8_t);
    size_t chain = (ADDS_A_PASS + adds % ADDS_A_PASS) * sizeof(add);

    return (uint32_t)(2 * sizeof(fence) + loop + chain + 1);
}

struct code delay_code(uint32_t adds, uint8_t *room)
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

struct code bhb_code(uint32_t outer, uint32_t inner, uint8_t *room)
{
    const struct sequence *model = sequence_find("bhb-long");

    __builtin_memcpy(room, model->code.bytes, model->code.size);
    __builtin_memcpy(room + model->outer_at, &outer, sizeof(outer));
    __builtin_memcpy(room + model->inner_at, &inner, sizeof(inner));
    return (struct code){room, model->code.size, 0, model->code.alignment};
}
