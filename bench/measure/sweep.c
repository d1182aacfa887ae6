/* Finds the ranges in a name. One that is malformed stays, for its mitigation to refuse. */
#include "bench/measure/sweep.h"

#include "lib/base/base.h"

/* The setting whose value starts at that place in the name, or NULL. */
static const char *setting_before(const char *name, const char *value)
{
    const char *start = value;

    while (start > name && !strchr("@+", start[-1]))
        start--;
    if (start > name && start[-1] == '@' && value[-1] == '=')
        return textf("%.*s", (int)(value - 1 - start), start);
    if (after_prefix(start, "delay:") == value)
        return "adds";
    if (after_prefix(start, "bhb:") == value)
        return "outer count";
    return after_prefix(start, "bhb:") && value[-1] == 'x' ? "inner count" : NULL;
}

struct sweep sweep_parse(const char *name)
{
    struct sweep sweep = {0};
    const char *rest = name;

    for (const char *at = name; *at && sweep.count < MOST_RANGES; at++) {
        struct count_range range;
        const char *end = range_scan(at, MAX_ADDS, &range), *dots = strstr(at, "..");
        if (!end || !dots || dots > end || !strchr("x@+", *end) || !setting_before(name, at))
            continue;
        sweep.texts[sweep.count] = textf("%.*s", (int)(at - rest), rest);
        sweep.settings[sweep.count] = setting_before(name, at);
        sweep.ranges[sweep.count++] = range;
        rest = end;
        at = end - 1;
    }
    sweep.texts[sweep.count] = rest;
    return sweep;
}

double sweep_size(const struct sweep *sweep)
{
    double size = 1;

    for (size_t i = 0; i < sweep->count; i++)
        size *= range_size(sweep->ranges[i]);
    return size;
}

const char *sweep_name(const struct sweep *sweep, size_t number, double values[MOST_RANGES])
{
    const char *name = sweep->texts[sweep->count];

    for (size_t i = sweep->count; i-- > 0;) {
        struct count_range range = sweep->ranges[i];
        size_t value = range.first + number % range_size(range) * range.step;
        number /= range_size(range);
        name = textf("%s%zu%s", sweep->texts[i], value, name);
        if (values)
            values[i] = (double)value;
    }
    return name;
}
