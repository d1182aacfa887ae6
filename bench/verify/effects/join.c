/* Puts the effects that `verify` found beside the costs of the same code. */
#include "bench/verify/effects/probes.h"

static bool is_same_code(const struct row *row, const struct row *probed)
{
    if (row->variant.route)
        return same_text(row->variant.route, probed->variant.route) &&
               same_text(row->key.mitigation, probed->key.mitigation);
    return row->code.sha256 && same_text(row->code.sha256, probed->code.sha256);
}

size_t effects_join(struct result *result, const struct findings *findings)
{
    size_t joined = 0;

    EACH(row, result->rows) {
        if (row->status != ROW_OK || row_is_baseline(row))
            continue;
        struct effect_finding best = {.effect = EFFECT_UNCHECKED};
        /* Of a file's two probes, one effect is enough. */
        EACH(found, findings->rows) {
            const struct effect_finding *own = &found->row.finding;
            if (found->row.status == ROW_OK && is_same_code(row, &found->row) &&
                (!best.effect || (own->effect == EFFECT_SHOWN && best.effect != EFFECT_SHOWN)))
                best = *own;
        }
        if (!best.effect)
            continue;
        row->finding = best;
        joined++;
    }
    return joined;
}
