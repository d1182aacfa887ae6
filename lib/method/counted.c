/* Writes the machine code of delay:N and bhb:OUTERxINNER. */
#include "lib/method/counted.h"

/* Register adds: recent Intel cores fold a chain of immediate ones into no time at all. */
static const uint8_t add[] = {0x48, 0x01, 0xd0}; /* add rax, rdx */
static const uint8_t fence[] = {0x0f, 0xae, 0xe8};

enum { RET = 0xc3, LINE = 64 };

/* More adds would not fit, so a loop repeats some. Its counter is no part of the chain. */
enum { MOST_IN_A_ROW = 20000, ADDS_A_PASS = 1000 };
static const uint8_t load_count[] = {0xb9};               /* mov ecx, ... */
static const uint8_t repeat[] = {0xff, 0xc9, 0x0f, 0x85}; /* dec ecx; jnz ... */

static uint8_t *put(uint8_t *at, const void *bytes, size_t size, uint32_t times)
{
    for (; times; times--, at += size)
        __builtin_memcpy(at, bytes, size);
    return at;
}

uint32_t delay_size(uint32_t adds)
{
    size_t body = adds * sizeof(add);

    if (adds > MOST_IN_A_ROW)
        body = (ADDS_A_PASS + adds % ADDS_A_PASS) * sizeof(add) + sizeof(load_count) +
               sizeof(repeat) + 2 * sizeof(uint32_t);
    return (uint32_t)(2 * sizeof(fence) + body + 1);
}

static uint8_t *put_loop(uint8_t *at, uint32_t passes)
{
    int32_t back = -(int32_t)(ADDS_A_PASS * sizeof(add) + sizeof(repeat) + sizeof(back));

    at = put(at, load_count, sizeof(load_count), 1);
    at = put(at, &passes, sizeof(passes), 1);
    at = put(at, add, sizeof(add), ADDS_A_PASS);
    at = put(at, repeat, sizeof(repeat), 1);
    return put(at, &back, sizeof(back), 1);
}

struct code delay_code(uint32_t adds, uint8_t *room)
{
    bool loops = adds > MOST_IN_A_ROW;
    uint8_t *at = put(room, fence, sizeof(fence), 1);

    if (loops)
        at = put_loop(at, adds / ADDS_A_PASS);
    at = put(at, add, sizeof(add), loops ? adds % ADDS_A_PASS : adds);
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
