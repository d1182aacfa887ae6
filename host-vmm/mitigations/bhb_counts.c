/* bhb:OUTERxINNER is bhb-long with other counts. */
#include <string.h>

#include "guest/shared/counted.h"
#include "host-vmm/mitigations/mitigation.h"

static bool matches(const char *name)
{
    return starts_with(name, "bhb:");
}

static bool read_counts(const char *cursor, uint64_t *outer, uint64_t *inner)
{
    if (!scan_unsigned(&cursor, outer) || *cursor != 'x')
        return false;
    cursor++;
    if (!scan_unsigned(&cursor, inner) || *cursor)
        return false;
    return LEAST(*outer, *inner) >= 1 && MOST(*outer, *inner) <= MAX_LOOP_COUNT;
}

static int resolve(struct mitigation *mitigation, const struct environment *env,
                   struct error *error)
{
    uint64_t outer, inner;
    if (!read_counts(mitigation->name + strlen("bhb:"), &outer, &inner))
        return FAIL(
            error, STATUS_USAGE,
            "bad loop counts in '%s'; write bhb:OUTERxINNER with each from 1 to %d, as in bhb:12x7",
            mitigation->name, MAX_LOOP_COUNT);
    const struct sequence *model = sequence_find("bhb-long");
    use_sequence(mitigation, model, env);
    mitigation->owned = allocate(model->code.size, 1);
    mitigation->action.code = bhb_code((uint32_t)outer, (uint32_t)inner, mitigation->owned);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "bhb:OUTERxINNER",
                .summary = "BHB clear with your counts; bhb:1..16x7 sweeps", .matches = matches,
                .resolve = resolve);
