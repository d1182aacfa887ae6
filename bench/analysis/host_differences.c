/* Every recorded setting that is not the same on both sides of a comparison. */
#include <stdlib.h>

#include "bench/analysis/compare.h"

enum { MAX_VALUES = 12 };

/* The values that one setting has on the old side and on a new one. */
struct state {
    const char *name;
    struct texts values[2];
};

struct states {
    LIST(struct state *) all;
    struct index by_name;
};

static void add_value(struct states *states, size_t side, struct property property)
{
    struct state **place = (struct state **)index_slot(&states->by_name, property.name);
    if (!*place) {
        *place = duplicate(&(struct state){.name = property.name}, sizeof(**place));
        PUSH(states->all, *place);
    }
    if ((*place)->values[side].count < MAX_VALUES)
        texts_add_once(&(*place)->values[side], or_else(property.value, "(empty)"));
}

static void add_result(struct states *states, size_t side, const struct result *result)
{
    struct properties properties = {0};
    schema_flatten(&host_schema, &result->host, "", &properties);
    schema_flatten(&guest_schema, &result->guest, "guest.", &properties);
    PUSH(properties, ((struct property){"measured_by", or_else(result->source, "exitbench")}));
    EACH(property, properties) {
        /* These are measured, so their last digits move from run to run. */
        if (same_text(property.name, "tsc_hz"))
            property.value = intern("%.2f GHz", result->host.tsc_hz / 1e9);
        if (same_text(property.name, "core_hz"))
            property.value = intern("%.1f GHz", result->host.core_hz / 1e9);
        if (!same_text(property.name, "tsc_step"))
            add_value(states, side, property);
    }
    free(properties.items);
}

static bool same_values(const struct state *state)
{
    EACH(value, state->values[0]) {
        if (!texts_have(&state->values[1], value))
            return false;
    }
    return state->values[0].count == state->values[1].count;
}

static const char *joined(const struct texts *values)
{
    return values->count ? texts_join(values, " | ") : "(not recorded)";
}

/* Whether it is the same on both sides. */
static bool judge_state(struct result *result, const struct state *state, const char *column)
{
    struct comparison *comparison = result->comparison;
    bool mixed = state->values[0].count > 1 || state->values[1].count > 1;
    bool is_tool = same_text(state->name, "measured_by");
    if (same_values(state) && (!mixed || is_tool))
        return true;
    struct difference difference = {state->name, joined(&state->values[0]),
                                    joined(&state->values[1]), column};
    PUSH(comparison->host_differences, duplicate(&difference, sizeof(difference)));
    if (is_tool)
        result_warn(result, "The files come from different tools, whose loops and VMMs differ; a "
                            "change may be only that.");
    return false;
}

static void compare_column(struct result *result, const struct side *old, const struct side *new,
                           struct properties *common)
{
    struct states states = {0};
    EACH(one, old->results) {
        add_result(&states, 0, one);
    }
    EACH(one, new->results) {
        add_result(&states, 1, one);
    }
    EACH(state, states.all) {
        if (judge_state(result, state, new->label))
            PUSH(*common, ((struct property){state->name, joined(&state->values[0])}));
    }
    index_free(&states.by_name);
    EACH(state, states.all) {
        free(state->values[0].items);
        free(state->values[1].items);
        free(state);
    }
    free(states.all.items);
}

static void warn_of_mixture(struct result *result, const struct side *side)
{
    SCOPED struct host_groups hosts = {0};
    struct host_group *groups = allocate(side->results.count, sizeof(*groups));

    EACH(one, side->results) {
        groups[one_at].key = host_key_of(one);
        PUSH(hosts, &groups[one_at]);
    }
    SCOPED struct texts names = hosts_differ_in(&hosts);
    if (names.count)
        result_warn(result,
                    "The side '%s' mixes results with different values of %s; they are not repeats "
                    "of one experiment.",
                    side->label, texts_join(&names, ", "));
    free(groups);
}

void compare_hosts(struct result *result, const struct side *sides, size_t count)
{
    struct comparison *comparison = result->comparison;
    struct properties common = {0};
    struct index differing = {0};
    for (size_t i = 1; i < count; i++)
        compare_column(result, &sides[0], &sides[i], &common);
    for (size_t i = 0; i < count; i++)
        warn_of_mixture(result, &sides[i]);
    EACH(difference, comparison->host_differences) {
        index_repeats(&differing, difference->name);
    }
    EACH(property, common) {
        if (!index_repeats(&differing, property.name))
            PUSH(comparison->host_in_common, property);
    }
    result->host.backend = or_else(property_find(&comparison->host_in_common, "backend"), "mixed");
    index_free(&differing);
    free(common.items);
}
