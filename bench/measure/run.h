/* The work of `measure`, which `check` does too. */
#pragma once

#include "bench/cli/command.h"

struct measure_options {
    struct texts exits;
    bool verify;
    const char *const *defaults; /* as plan_name() takes them */
};

/* For the option tables of a command whose struct options has these as measure. */
/* clang-format off */
#define MEASURE_OPTIONS \
    {"exit", "LIST", "names or all (default outl; syscall needs no KVM)", parse_list, AT(measure.exits)}, \
    {"verify", NULL, "also show each one's effect and margin", parse_flag, AT(measure.verify)}
/* clang-format on */
#define MEASURE_SHARED_OPTIONS TIMING_OPTIONS " probe site time precision counters guest-spec-ctrl"

/* Leaves the result in the session, which is fresh. Without KVM it may measure no VM exit. */
int measure_session(struct session *session, const struct measure_options *options,
                    struct error *error);
