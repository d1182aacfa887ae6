/* bhb:OUTERxINNER is bhb-long with other counts. */
#include <string.h>

#include "host-vmm/base/text.h"
#include "host-vmm/mitigations/mitigation.h"

enum { MAX_COUNT = 255 };

static bool matches(const char *name)
{
    return starts_with(name, "bhb:");
}

static int resolve(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error)
{
    const char *cursor = mitigation->name + strlen("bhb:");
    uint64_t outer, inner;
    if (!scan_unsigned(&cursor, &outer) || *cursor++ != 'x' || !scan_unsigned(&cursor, &inner) ||
        *cursor || outer < 1 || outer > MAX_COUNT || inner < 1 || inner > MAX_COUNT)
        return FAIL(
            error, STATUS_USAGE,
            "bad loop counts in '%s'; write bhb:OUTERxINNER with each from 1 to %d, as in bhb:12x7",
            mitigation->name, MAX_COUNT);
    const struct sequence *model = sequence_find("bhb-long");
    uint8_t *bytes = memcpy(allocate(model->code.size, 1), model->code.bytes, model->code.size);
    memcpy(bytes + model->outer_at, &(uint32_t){(uint32_t)outer}, 4);
    memcpy(bytes + model->inner_at, &(uint32_t){(uint32_t)inner}, 4);
    sequence_adopt(mitigation, model, setting);
    mitigation->action.code.bytes = mitigation->owned = bytes;
    return trial_run(mitigation, setting, error);
}

MITIGATION_TYPE(.name = "bhb:OUTERxINNER",
                .summary = "BHB clear with your counts; bhb:1..16x7 sweeps", .matches = matches,
                .resolve = resolve);
