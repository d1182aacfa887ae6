/* Writes their bytes. */
#include "guest/shared/counted.h"

/* Register adds: recent Intel cores fold a chain of immediate ones into no time at all. */
static const uint8_t add[] = {0x48, 0x01, 0xd0}; /* add rax, rdx */
static const uint8_t fence[] = {0x0f, 0xae, 0xe8};

enum { RET = 0xc3, LINE = 64 };

uint32_t delay_size(uint32_t adds)
{
    return (uint32_t)(2 * sizeof(fence) + adds * sizeof(add) + 1);
}

struct code delay_code(uint32_t adds, uint8_t *room)
{
    uint32_t size = delay_size(adds);

    for (size_t i = 0; i < adds + 2; i++)
        __builtin_memcpy(room + i * sizeof(add), i == 0 || i > adds ? fence : add, sizeof(add));
    room[size - 1] = RET;
    return (struct code){room, size, 0, LINE};
}

struct code bhb_code(uint32_t outer, uint32_t inner, uint8_t *room)
{
    const struct sequence *model = sequence_find("bhb-long");

    __builtin_memcpy(room, model->code.bytes, model->code.size);
    __builtin_memcpy(room + model->outer_at, &outer, sizeof(outer));
    __builtin_memcpy(room + model->inner_at, &inner, sizeof(inner));
    return (struct code){room, model->code.size, 0, model->code.alignment};
}
