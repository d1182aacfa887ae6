/* The one loader of explain, estimate and report: it sorts saved results, and pools their costs. */
#include "bench/compare/records/comparison.h"
#include "bench/explain/price/price.h"

enum { MOST_WARNINGS = 200, FILES_NAMED = 3 };

struct inputs inputs_open(void)
{
    return (struct inputs){.fleet = fleet_open()};
}

void inputs_keep_warnings(struct inputs *inputs, struct result *result)
{
    if (same_text(result->host.backend, "emulated") && result->functional_only != FLAG_YES)
        result_mark_functional(result, "the CPU is emulated");
    inputs->results++;
    inputs->is_functional |= result->functional_only == FLAG_YES;
    EACH(warning, result->warnings) {
        groups_add(&inputs->warnings, warning, (void *)result->file);
    }
}

int inputs_add(struct inputs *inputs, struct result *result)
{
    result_drop_document(result);
    inputs_keep_warnings(inputs, result);
    if (result->kind == &watch_kind) {
        PUSH(inputs->watches, result);
        return STATUS_OK;
    }
    PUSH(inputs->sources, result);
    if (result->kind == &fleet_kind || result->kind == &compare_kind)
        return STATUS_OK;
    TRY(require_measured(result));
    fleet_add(&inputs->fleet, result);
    if (inputs->fleet.pools.groups.count > GROUP_LIMIT)
        return REFUSE(
            "the results fall into more than the limit of %d groups of hosts; give fewer at a time",
            GROUP_LIMIT);
    return STATUS_OK;
}

int inputs_add_all(struct inputs *inputs, struct results *results)
{
    EACH(result, *results) {
        TRY(inputs_add(inputs, result));
    }
    results->count = 0;
    return STATUS_OK;
}

void inputs_finish(struct inputs *inputs)
{
    inputs->pooled = fleet_finish(&inputs->fleet);
    watches_merge(&inputs->watches, inputs->pooled);
    add_unwatched(&inputs->watches, &inputs->sources);
    EACH(source, inputs->sources) {
        if (source->kind == &fleet_kind)
            prices_add(&inputs->table, source);
    }
    EACH(source, inputs->sources) {
        if (source->kind == &compare_kind)
            prices_add(&inputs->table, fleet_of_comparison(source));
    }
    prices_add(&inputs->table, inputs->pooled);
}

static const char *files_in_brief(const struct group *files)
{
    struct texts named = {(const char **)files->items, LEAST(files->count, (size_t)FILES_NAMED)};

    if (named.count == files->count)
        return texts_in_words(&named);
    return textf("%s and %zu more", texts_join(&named, ", "), files->count - named.count);
}

void inputs_warn(const struct inputs *inputs, struct result *result)
{
    struct texts warnings = {0};
    size_t count = inputs->warnings.count;

    for (size_t i = 0; i < LEAST(count, (size_t)MOST_WARNINGS); i++) {
        const struct group *files = inputs->warnings.items[i];
        bool is_of_all = files->count >= inputs->results;
        PUSH(warnings,
             is_of_all ? files->name : textf("%s: %s", files_in_brief(files), files->name));
    }
    if (count > MOST_WARNINGS)
        PUSH(warnings, textf("The files have %zu more warnings; report on fewer to see them.",
                             count - MOST_WARNINGS));
    PUSH_ALL(warnings, inputs->pooled->warnings);
    EACH(own, result->warnings) {
        texts_add_once(&warnings, own);
    }
    result->warnings = warnings;
    if (inputs->is_functional)
        result->functional_only = FLAG_YES;
}
