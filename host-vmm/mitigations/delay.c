/* delay:N is a known cost, for checking the method: N dependent adds between fences. */
#include "host-vmm/mitigations/mitigation.h"

static bool matches(const char *name)
{
    return name_parse(name).kind == NAME_DELAY && !name_parse(name).at_entry;
}

static int resolve(struct mitigation *mitigation, const struct environment *env,
                   struct error *error)
{
    struct name name = name_parse(mitigation->name);
    (void)env;
    if (!name.is_valid)
        return FAIL(error, STATUS_USAGE, "bad count in '%s'; write delay:N with N from 0 to %d",
                    mitigation->name, MAX_ADDS);
    uint8_t *bytes = allocate(delay_size(name.adds) + delay_size(0), 1);
    mitigation->owned = bytes;
    mitigation->action.code = delay_code(name.adds, bytes);
    mitigation->control.code = delay_code(0, bytes + mitigation->action.code.size);
    mitigation->control_name = "delay:0";
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "delay:N", .summary = "calibration: N dependent adds between fences",
                .matches = matches, .resolve = resolve);
