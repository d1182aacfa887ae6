/* delay:N is a known cost, for checking the method: N dependent adds between fences. */
#include <string.h>

#include "host-vmm/mitigations/mitigation.h"

enum { MAX_ADDS = 20000 };

/* Register adds: recent Intel cores fold a chain of immediate ones into no time at all. */
static const uint8_t add[] = {0x48, 0x01, 0xd0};                           /* add rax, rdx */
static const uint8_t empty[] = {0x0f, 0xae, 0xe8, 0x0f, 0xae, 0xe8, 0xc3}; /* lfence; lfence; ret */
enum { FENCE = 3 };

static bool matches(const char *name)
{
    return starts_with(name, "delay:");
}

static int resolve(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error)
{
    uint64_t adds;
    (void)setting;
    if (!parse_unsigned(mitigation->name + strlen("delay:"), &adds) || adds > MAX_ADDS)
        return FAIL(error, STATUS_USAGE, "bad count in '%s'; write delay:N with N from 0 to %d",
                    mitigation->name, MAX_ADDS);
    size_t size = sizeof(empty) + adds * sizeof(add);
    uint8_t *bytes = memcpy(allocate(size, 1), empty, FENCE);
    for (size_t i = 0; i < adds; i++)
        memcpy(bytes + FENCE + i * sizeof(add), add, sizeof(add));
    memcpy(bytes + FENCE + adds * sizeof(add), empty + FENCE, sizeof(empty) - FENCE);
    mitigation->owned = bytes;
    mitigation->action.code = (struct code){bytes, (uint32_t)size, 0, 64};
    mitigation->control.code = (struct code){empty, sizeof(empty), 0, 64};
    mitigation->control_name = "delay:0";
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "delay:N", .summary = "calibration: N dependent adds between fences",
                .matches = matches, .resolve = resolve);
