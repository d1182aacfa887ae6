/* `compare`: old results against one or more sets of new ones. */
#include "bench/compare/compare.h"
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/measure/load.h"
#include "bench/measure/session.h"

enum { MAX_SIDES = 9 };

struct options {
    struct amount limit;
    enum gate_scope scope;
    bool strict;
    struct texts labels;
};

/* Gives each side its files. Two files need no --vs between them. */
static int divide(const struct texts *operands, struct texts *files, size_t *count)
{
    size_t last = 0;

    EACH(word, *operands) {
        if (!same_text(word, "--vs"))
            PUSH(files[last], word);
        else if (files[last].count && last + 1 < MAX_SIDES)
            last++;
        else
            return REFUSE(
                "compare needs files on both sides of each --vs, and takes up to %d sides",
                MAX_SIDES);
    }
    if (last == 0 && operands->count == 2) {
        last = 1;
        PUSH(files[1], files[0].items[1]);
        files[0].count = 1;
    }
    if (last == 0 || !files[last].count)
        return REFUSE("compare needs files on both sides: compare OLD... --vs NEW...");
    *count = last + 1;
    return STATUS_OK;
}

static int label_sides(const struct texts *labels, struct side *sides, size_t count)
{
    if (labels->count && labels->count != count)
        return REFUSE("--labels has %zu names for %zu sides; give one for each", labels->count,
                      count);
    for (size_t i = 0; i < count; i++) {
        sides[i].label = count == 2 ? "new" : textf("new%zu", i);
        if (labels->count)
            sides[i].label = labels->items[i];
        else if (i == 0)
            sides[i].label = "old";
        for (size_t j = 0; j < i; j++)
            if (same_text(sides[j].label, sides[i].label))
                return REFUSE("--labels has '%s' twice; give each side its own", sides[i].label);
    }
    return STATUS_OK;
}

static int run(struct call *call)
{
    const struct options *own = call->own;
    struct regression_gate gate = {.limit = own->limit.value,
                                   .is_percent = own->limit.is_percent,
                                   .is_strict = own->strict,
                                   .scope = own->scope};
    struct side sides[MAX_SIDES] = {0};
    struct texts files[MAX_SIDES] = {0};
    size_t count;

    if ((own->strict || property_find(&call->given, "gate")) && !own->limit.given)
        return REFUSE("--gate and --strict need a limit; add one such as --fail-above=3%%");
    TRY(divide(&call->operands, files, &count));
    TRY(label_sides(&own->labels, sides, count));
    for (size_t i = 0; i < count; i++) {
        EACH(path, files[i]) {
            TRY(measurements_load(path, &sides[i].results));
        }
    }
    struct result *result = compare_sides(sides, count, ONE_LOOK);
    call->session->result = result;
    call->session->complete = true;
    int status = own->limit.given ? gate_comparison(&gate, result) : STATUS_OK;
    if (comparison_of(result)->rows.count || status == STATUS_FINDING)
        return status;
    return REFUSE(
        "the two sides have no row in common; measure the same exits and mitigations on both");
}

static int parse_scope(UNUSED const struct option_spec *spec, void *field, char *value)
{
    static name_list names = {
        [GATE_BOTH] = "both", [GATE_COST] = "cost", [GATE_ROUND_TRIP] = "round-trip", NULL};

    if (!is_one_of(value, names))
        return REFUSE("give cost, round-trip or both");
    *(enum gate_scope *)field = choice_named(names, value);
    return STATUS_OK;
}

static const struct option_spec options[] = {
    {"fail-above", "N[%]", "status 1 if a row or a cost rises by more", parse_amount, AT(limit)},
    {"gate", "WHAT", "cost, round-trip or both (the default)", parse_scope, AT(scope)},
    {"strict", NULL, "a missing row gives status 1, and not 2", parse_flag, AT(strict)},
    {"labels", "LIST", "a name for each side, the old one first", parse_list, AT(labels)},
    {0},
};

COMMAND(.name = "compare", .example = "compare old-*.json --vs new-*.json --fail-above=3%",
        .usage = "compare OLD... --vs NEW... [--vs NEW...]",
        .summary = "across boots, kernels or machines", .group = GROUP_COMPARE, .rank = 90,
        .traits = COMMAND_SIDES, .least_operands = 2, .most_operands = SIZE_MAX, .options = options,
        .options_size = sizeof(struct options), .run = run);
