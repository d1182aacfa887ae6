/* Parses the names that have numbers in them. */
#include "lib/method/names.h"

const char *after_prefix(const char *text, const char *prefix)
{
    for (; text && *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

/* Returns what follows the number, or NULL if there is none within the limit. */
static const char *scan(const char *text, uint32_t limit, uint32_t *value)
{
    const char *start = text;

    for (*value = 0; *text >= '0' && *text <= '9' && *value <= limit; text++)
        *value = *value * 10 + (uint32_t)(*text - '0');
    return text > start && *value <= limit ? text : NULL;
}

const char *range_scan(const char *text, uint32_t limit, struct count_range *range)
{
    text = text ? scan(text, limit, &range->first) : NULL;
    range->last = range->first;
    range->step = 1;
    if (text && after_prefix(text, ".."))
        text = scan(text + 2, limit, &range->last);
    if (text && after_prefix(text, ".."))
        text = scan(text + 2, limit, &range->step);
    return range->first <= range->last && range->step ? text : NULL;
}

uint32_t range_size(struct count_range range)
{
    return (range.last - range.first) / range.step + 1;
}

static const char *scan_range(const char *text, struct count_range *range)
{
    text = range_scan(text, MAX_LOOP_COUNT, range);
    return range->first ? text : NULL;
}

struct name name_parse(const char *text)
{
    const char *bare = after_prefix(text, ENTRY_PREFIX), *end = "";
    struct name name = {.at_entry = bare != NULL, .bare = bare ? bare : text};
    const char *counts = after_prefix(name.bare, "bhb:"), *adds = after_prefix(name.bare, "delay:");

    if (counts) {
        name.kind = NAME_BHB;
        end = scan_range(after_prefix(scan_range(counts, &name.outer), "x"), &name.inner);
    } else if (adds) {
        name.kind = NAME_DELAY;
        end = scan(adds, MAX_ADDS, &name.adds);
    }
    name.is_valid = end && !*end;
    return name;
}

bool name_loop(const struct name *name, uint32_t number, uint32_t *outer, uint32_t *inner)
{
    uint32_t inner_counts = range_size(name->inner);

    *outer = name->outer.first + number / inner_counts * name->outer.step;
    *inner = name->inner.first + number % inner_counts * name->inner.step;
    return *outer <= name->outer.last;
}

bool names_match(const char *typed, const char *name)
{
    for (; *typed && (*typed == *name || (*typed == '_' && *name == '-')); typed++)
        name++;
    return !*typed && !*name;
}
