/* delay:N is a known cost, for checking the method: N dependent adds between fences. */
#include <string.h>

#include "guest/shared/counted.h"
#include "host-vmm/mitigations/mitigation.h"

static bool matches(const char *name)
{
    return starts_with(name, "delay:");
}

static int resolve(struct mitigation *mitigation, const struct environment *env,
                   struct error *error)
{
    uint64_t adds;
    (void)env;
    if (!parse_unsigned(mitigation->name + strlen("delay:"), &adds) || adds > MAX_ADDS)
        return FAIL(error, STATUS_USAGE, "bad count in '%s'; write delay:N with N from 0 to %d",
                    mitigation->name, MAX_ADDS);
    uint8_t *bytes = allocate(delay_size((uint32_t)adds) + delay_size(0), 1);
    mitigation->owned = bytes;
    mitigation->action.code = delay_code((uint32_t)adds, bytes);
    mitigation->control.code = delay_code(0, bytes + mitigation->action.code.size);
    mitigation->control_name = "delay:0";
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "delay:N", .summary = "calibration: N dependent adds between fences",
                .matches = matches, .resolve = resolve);
