/* bhb:OUTERxINNER is bhb-long with other counts. */
#include "host-vmm/mitigations/mitigation.h"

static bool matches(const char *name)
{
    return name_parse(name).kind == NAME_BHB && !name_parse(name).at_entry;
}

static int resolve(struct mitigation *mitigation, const struct environment *env,
                   struct error *error)
{
    struct name name = name_parse(mitigation->name);
    if (!name.is_valid || name.outer.first < name.outer.last || name.inner.first < name.inner.last)
        return FAIL(error, STATUS_USAGE,
                    "bad loop counts in '%s'; write bhb:OUTERxINNER with each from 1 to %d, as in "
                    "bhb:12x7, and in a sweep the lower count first, as in bhb:1..16x7",
                    mitigation->name, MAX_LOOP_COUNT);
    const struct sequence *model = sequence_find("bhb-long");
    use_sequence(mitigation, model, env);
    mitigation->owned = allocate(model->code.size, 1);
    mitigation->action.code = bhb_code(name.outer.first, name.inner.first, mitigation->owned);
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "bhb:OUTERxINNER",
                .summary = "BHB clear with your counts; bhb:1..16x7 sweeps", .matches = matches,
                .resolve = resolve);
