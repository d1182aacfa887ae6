/* The kinds that belong to no family, and the search among all. */
#include "bench/result/kind.h"

KIND(unstated_kind, "", .traits = KIND_IS_MEASURED | KIND_HAS_COSTS);
KIND(measure_kind, "measure", .traits = KIND_IS_MEASURED | KIND_HAS_COSTS);
KIND(standalone_kind, "standalone",
     .traits = KIND_IS_MEASURED | KIND_HAS_OWN_EXITS | KIND_IS_DERIVED);
KIND(import_kind, "import", .traits = KIND_IS_MEASURED | KIND_IS_DERIVED);
KIND(foreign_kind, .name = "unknown");

REGISTRY(struct kind, kinds, kinds_start, kinds_end);

const struct kind *kind_named(const char *name)
{
    for (const struct kind *const *kind = kinds_start; kind < kinds_end; kind++)
        if (same_text((*kind)->name, name))
            return *kind;
    return &foreign_kind;
}
