/* Checks the options of the gate. */
#include "bench/cli/gate_options.h"

PARSER(parse_gate_scope)
{
    static name_list names = {
        [GATE_BOTH] = "both", [GATE_COST] = "cost", [GATE_ROUND_TRIP] = "round-trip", NULL};
    struct gate_options *options = field;

    options->scope = choice_named(names, value);
    options->scope_given = true;
    return is_one_of(value, names) ? STATUS_OK
                                   : FAIL(error, STATUS_USAGE, "give cost, round-trip or both");
}

int gate_from_options(const struct gate_options *options, struct regression_gate *gate,
                      struct error *error)
{
    *gate = (struct regression_gate){.limit = options->limit.value,
                                     .is_percent = options->limit.is_percent,
                                     .is_strict = options->strict,
                                     .scope = options->scope};
    if ((options->strict || options->scope_given) && !options->limit.given)
        return FAIL(error, STATUS_USAGE,
                    "--gate and --strict need a limit; add one such as --fail-above=3%%");
    return STATUS_OK;
}
