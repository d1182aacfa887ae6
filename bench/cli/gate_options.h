/* The options that compare and trend share. */
#pragma once

#include "bench/cli/command.h"
#include "bench/compare/gate.h"

struct gate_options {
    struct amount limit;
    enum gate_scope scope;
    bool strict, scope_given;
};

PARSER(parse_gate_scope); /* struct gate_options */
/* Fails if an option of the gate was given without its limit. */
int gate_from_options(const struct gate_options *options, struct regression_gate *gate,
                      struct error *error);

/* For a struct options with such a member called gate. */
#define GATE_OPTIONS                                                                               \
    {"fail-above", "N[%]", "status 1 if a row or a cost rises by more", parse_amount,              \
     AT(gate.limit)},                                                                              \
    {                                                                                              \
        "gate", "WHAT", "cost, round-trip or both (the default)", parse_gate_scope, AT(gate)       \
    }
