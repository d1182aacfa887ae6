/* A user's command that is run many times. Every run must do the same work. */
#pragma once

#include "bench/compare/turns/command.h"

struct work {
    struct texts command, prepare; /* the second runs untimed before each run */
    bool ignores_failure;
    int input; /* a file that every run reads from its present offset; 0 until work_keep_input() */
    uint64_t input_size;
};

/* One run. Its page faults tell other work from a mere delay. */
struct timing {
    double seconds, faults;
};

NAMED_LIST(timings, struct timing);

/* For the option table of a command whose struct options has a struct work called work. */
/* clang-format off */
#define WORK_OPTIONS \
    {"prepare", "COMMAND", "run this, untimed, before each run", parse_command, AT(work.prepare)}, \
    {"ignore-failure", NULL, "allow the command a status other than 0", parse_flag, AT(work.ignores_failure)}
/* clang-format on */

/* Makes our standard input one that each run can read. *warning is set if there may be more. */
int work_keep_input(struct work *work, const char **warning);
int work_prepare(const struct work *work, double time_limit);
/* Prepares, and runs the command into pipes. The caller has set the control, CPUs and limit. */
int work_run(const struct work *work, struct command_run *run);
/* Equal for equal work. It stands in results for the words, which may hold secrets. */
const char *work_digest(const struct work *work, bool is_bound_to_a_cpu);

struct timing timing_of(const struct command_run *run);
/* The cause and the remedy, if the first of these runs did other work than the rest; or NULL. */
const char *first_run_differs(const struct timing *runs, size_t count);
