/* Evidence is never counted twice: not a run that is given again, nor a boot that has several. */
#include "bench/analysis/boots.h"

#include <math.h>
#include <stdlib.h>

#include "bench/result/identity.h"

enum { MAX_REPEATS_NAMED = 60 };

void readings_add_value(struct readings *readings, const struct result *result, double value)
{
    if (!isfinite(value))
        return;
    PUSH(readings->values, value);
    PUSH(readings->boots, result->boot_id);
}

void readings_add(struct readings *readings, const struct result *result, const struct row *row,
                  enum metric metric, double scale)
{
    EACH(run, row->runs[metric]) {
        readings_add_value(readings, result, run * scale);
    }
    if (!row->runs[metric].count)
        readings_add_value(readings, result, row->figures[metric].value * scale);
}

struct series readings_by_boot(const struct readings *readings)
{
    struct series means = {allocate(readings->values.count, sizeof(double)), 0};
    size_t *sizes = allocate(readings->values.count, sizeof(*sizes));
    struct index places = {0};
    EACH(value, readings->values) {
        const char *boot = readings->boots.items[value_at];
        void *own_place = NULL, **place = boot ? index_slot(&places, boot) : &own_place;
        if (!*place) {
            *place = &sizes[means.count];
            means.count++;
        }
        size_t *size = *place;
        double *mean = &means.items[size - sizes];
        *size += 1;
        *mean += (value - *mean) / (double)*size;
    }
    index_free(&places);
    free(sizes);
    return means;
}

void readings_free(struct readings *readings)
{
    free(readings->values.items);
    free(readings->boots.items);
    *readings = (struct readings){0};
}

bool run_is_new(struct index *seen, const struct result *result, struct result *into)
{
    const char **first = (const char **)index_slot(seen, run_identity(result));
    if (!*first) {
        *first = or_else(result->file, "a file");
        return true;
    }
    if (into->warnings.count < MAX_REPEATS_NAMED)
        result_warn(into, "%s is the same run as %s, so it counts once.", result->file, *first);
    return false;
}
