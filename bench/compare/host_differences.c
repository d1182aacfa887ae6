/* Every recorded setting that is not the same on both sides of a comparison. */
#include "bench/compare/compare.h"

enum { MAX_VALUES = 12 };

/* Files each value under the name of its setting. */
static void add_settings(struct groups *settings, const struct result *result)
{
    SCOPED(properties) properties = {0};
    schema_flatten(&host_schema, &result->host, "", &properties);
    schema_flatten(&guest_schema, &result->guest, "guest.", &properties);
    PUSH(properties, ((struct property){"measured_by", or_else(result->source, "exitbench")}));
    EACH(property, properties) {
        /* It is measured, so its last digits move from run to run. */
        if (same_text(property.name, "tsc_hz"))
            property.value = textf("%.2f GHz", result->host.tsc_hz / 1e9);
        /* These are no settings, and figures in core cycles do not depend on them. */
        if (!same_text(property.name, "tsc_step") && !same_text(property.name, "core_hz"))
            groups_add(settings, property.name, (void *)or_else(property.value, "(empty)"));
    }
}

/* The distinct values among some of a setting's. */
static const char *values_of(const struct group *setting, size_t first, size_t end, bool *is_mixed)
{
    SCOPED(texts) values = {0};

    for (size_t i = first; i < end && values.count < MAX_VALUES; i++)
        texts_add_once(&values, setting->items[i]);
    *is_mixed |= values.count > 1;
    return values.count ? texts_join(&values, " | ") : NOT_RECORDED;
}

void find_host_differences(const struct results *old, const struct results *new, const char *column,
                           struct differences *differences, struct properties *common)
{
    SCOPED(groups) settings = {0};
    SCOPED(indexes) old_counts = {0};

    EACH(one, *old) {
        add_settings(&settings, one);
    }
    EACH(setting, settings) {
        PUSH(old_counts, setting->count);
    }
    EACH(one, *new) {
        add_settings(&settings, one);
    }
    EACH_AT(setting_at, setting, settings) {
        size_t first_new = setting_at < old_counts.count ? old_counts.items[setting_at] : 0;
        bool is_mixed = false, is_tool = same_text(setting->name, "measured_by");
        const char *before = values_of(setting, 0, first_new, &is_mixed);
        const char *after = values_of(setting, first_new, setting->count, &is_mixed);
        struct difference difference = {setting->name, before, after, column};
        if (same_text(before, after) && (!is_mixed || is_tool))
            PUSH(*common, ((struct property){setting->name, before}));
        else
            PUSH(*differences, duplicate(&difference, sizeof(difference)));
    }
}

static void warn_of_mixture(struct result *result, const struct side *side)
{
    SCOPED(host_groups) hosts = {0};
    SCOPED_POINTER(struct host_group) groups = allocate(side->results.count, sizeof(*groups));

    EACH_AT(one_at, one, side->results) {
        groups[one_at].key = host_key_of(one);
        PUSH(hosts, &groups[one_at]);
    }
    SCOPED(texts) names = hosts_differ_in(&hosts);
    if (names.count)
        result_warn(result,
                    "The side '%s' mixes results with different values of %s; they are not repeats "
                    "of one experiment.",
                    side->label, texts_join(&names, ", "));
}

void compare_hosts(struct result *result, const struct side *sides, size_t count)
{
    struct comparison *comparison = comparison_of(result);
    SCOPED(properties) common = {0};
    SCOPED(index) differing = {0};
    for (size_t i = 1; i < count; i++)
        find_host_differences(&sides[0].results, &sides[i].results, sides[i].label,
                              &comparison->host_differences, &common);
    for (size_t i = 0; i < count; i++)
        warn_of_mixture(result, &sides[i]);
    EACH(difference, comparison->host_differences) {
        index_repeats(&differing, difference->name);
        if (same_text(difference->name, "measured_by"))
            result_warn(result, "The files come from different tools, whose loops and VMMs differ; "
                                "a change may be only that.");
    }
    EACH(property, common) {
        if (!index_repeats(&differing, property.name))
            PUSH(comparison->host_in_common, property);
    }
    result->host.backend = or_else(property_find(&comparison->host_in_common, "backend"), "mixed");
}
