/* One mitigation on one exit or workload: what ran, what it cost, and the proof. */
#pragma once

#include "bench/result/metric.h"
#include "bench/result/schema.h"
#include "lib/method/effect.h"
#include "lib/method/reach.h"

enum row_status { ROW_UNSTATED, ROW_OK, ROW_UNAVAILABLE, ROW_NOT_APPLICABLE, ROW_FAILED };
enum verdict {
    VERDICT_NONE,
    VERDICT_TOO_FEW,
    VERDICT_INDISTINGUISHABLE,
    VERDICT_SLOWER,
    VERDICT_FASTER
};
/* How often the core was alone. row_leading_state() says which rounds the figures are from. */
enum row_rounds { ROUNDS_UNSTATED, ROUNDS_ALONE, ROUNDS_SELDOM_ALONE, ROUNDS_UNSORTED };

/* Of a check. */
enum outcome { OUTCOME_UNSTATED, OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_SKIP };

enum unit { UNIT_UNSTATED, UNIT_CORE, UNIT_TSC, UNIT_NS };
enum basis { BASIS_UNSTATED, BASIS_MEASURED, BASIS_AT_LEAST, BASIS_ESTIMATE };

/* What goes with a row's figure QUOTED. */
struct quoted_marks {
    enum unit unit;
    const char *state; /* one of state_names */
    enum basis basis;
};
typedef const char *const name_list[]; /* by the values of an enum, and ending in NULL */
extern name_list unit_names, basis_names, state_names, row_status_names, verdict_names, reach_names,
    probe_names;

#define COMMAND_WORKLOAD "command" /* the workload of a user's command that ab timed */

/* What was asked for. Rows with equal keys can be set against each other. */
struct row_key {
    const char *workload, *exit, *mitigation, *site;
    double depth;
    enum reach reach; /* follows from the exit */
};

/* What that came to on the host. Rows are pooled only if this is equal too. */
struct row_variant {
    const char *route, *stands_for;
    const char *options, *title; /* of another tool's run */
    const char *command_digest;  /* of a user's command that was timed */
    bool unverified;
    bool is_inline; /* it was entered and left by jumps, and not called */
};

/* The rounds in one state of the core. Those figures that the row has as its own are not here. */
struct state_figures {
    double share, launch_count;
    struct interval cycles, cycles_core, cost, cost_core, route_cost;
    struct series launches[METRICS];
    double rounds; /* never saved */
};

/* How much longer the plain exit takes when it is so many exits after a barrier. */
struct excess {
    double exits, value, low, high; /* in the unit of the row's quoted figure */
    struct series launches[STATES]; /* never saved */
};

enum settling { SETTLING_UNSTATED, SETTLING_UNKNOWN, SETTLING_SHOWN, SETTLING_NEVER };

struct recovery {
    LIST(struct excess *) excess;
    enum settling settled;
    double settled_after; /* exits, if it was shown to settle */
    double washout;       /* the blocks that the last launch left untimed after the barrier */
    struct series plain[STATES]; /* the plain exit's round trip in each launch; never saved */
    double runs; /* the barriers that were issued for this and for the route's cost */
};

struct counter_figures {
    const char *name;
    struct interval per_exit, change;
    struct series launches[STATES][FORMS]; /* by launch; never saved */
};

/* One of a profile's steps. Its cost is the whole's, minus that of the whole without it. */
struct step_figures {
    const char *name;
    struct interval cost;
    struct series launches; /* never saved */
};

struct code_record {
    double size, entry, alignment, instructions;
    const char *syntax;
    struct properties defines;
    const char *sha256;
    const char *bytes; /* in hexadecimal, for a user's own file */
};

struct effect_record {
    enum effect_verdict effect;
    double negative, treated, positive, runs;
};

/* What a probe found that the code does. */
struct effect_finding {
    enum effect_verdict effect;
    enum probe probe;
    /* Branches beyond those that clear the history; or replaced entries, and of how many. */
    double margin, margin_of;
};

struct config_record {
    const char *spec_ctrl, *arch_capabilities;
};

struct counts_record {
    int64_t iterations, user_exits, mitigation_runs, dropped, kvm_exits, signal_exits;
    int64_t interrupts, peer_turns, kvm_user_exits;
    int64_t vm_exits, msr_writes; /* at the host site */
};

struct distribution {
    double samples, mean, p50, p99, above;
    struct series edges, counts;
};

/* A difference that is put to the test. */
struct test {
    enum verdict verdict;
    double p;
    double detectable; /* if indistinguishable: what would have been found four times in five */
};

struct versus {
    double value, low, high;
    struct test test;
};

struct outlier {
    const char *file;
    double value;
};

/* How a row stands among the results or runs that it sums up. */
struct spread {
    double group, results, boots;
    const char *metric;
    double lowest, highest;
    LIST(struct outlier *) outliers;
};

struct row {
    struct row_key key;
    enum row_status status;
    const char *reason;
    struct row_variant variant;
    const char *control, *note, *unit;
    const char *on_top_of; /* the kernel's own barrier, if its exits paid for that too */
    struct code_record code;
    double outer_count, inner_count; /* of a bhb: loop */
    struct effect_record effect_check;
    struct effect_finding finding;
    struct config_record guest, control_guest;

    struct interval figures[METRICS];
    struct series launches[METRICS]; /* a NAN keeps a gap's place, so that they stay paired */
    struct series runs[METRICS];     /* of another tool */
    enum row_rounds rounds;
    struct quoted_marks quoted;
    struct state_figures states[STATES];
    struct recovery recovery;
    LIST(struct counter_figures *) counters;
    LIST(struct step_figures *) steps;
    struct texts not_modelled;
    struct test test;
    struct versus versus;
    struct counts_record counts;
    struct distribution distribution;

    double exits_per_second; /* of a VMM that is not ours */
    struct spread spread;

    void *own; /* the fields that its result's kind adds */

    /* Never saved: */
    const struct row *plain; /* the row of none on the same exit, or NULL */
    bool has_wrong_share; /* any percentage that it has is of an exit with the kernel's barrier */
    double user_exits;    /* that a pooled row rests on */
    double seconds;       /* of iperf3's last run, where its JSON says */
    const char *requested_by_name; /* what the user named, if its absence here is status 77 */
};

NAMED_LIST(rows, struct row *);

schema_fn row_schema, row_key_schema, outlier_schema, test_schema, counter_schema, step_schema,
    finding_schema, excess_schema;
typedef struct effect_finding finding_schema_type;
typedef struct row row_schema_type;
typedef struct row_key row_key_schema_type;
typedef struct test test_schema_type;

/* Gives a row another status than ok, and takes its figures away. */
void row_set_status(struct row *row, enum row_status status, const char *reason);
/* Sets the loop counts too, where the name has them. */
void row_set_mitigation(struct row *row, const char *name);
void row_add_step(struct row *row, const char *name);
bool row_has(const struct row *row, enum metric metric);
/* The state that its own figures are from. */
enum core_state row_leading_state(const struct row *row);
/* Whether two rows may be set against each other. */
bool same_state(const struct row *a, const struct row *b);
/* Those of a state, also where the row has only its own. */
struct state_figures row_figures_in(const struct row *row, enum core_state state);
/* A record repeats the row's own figures under their state. The copy shares the row's lists. */
struct row row_as_saved(const struct row *row);
bool row_is_baseline(const struct row *row);
/* What rows are compared within: the workload if there is one, else the exit. */
const char *key_subject(const struct row_key *key);
/* Interned texts that are equal just when the keys, or what ran, are. */
const char *key_text(const struct row_key *key);
const char *variant_text(const struct row *row);
/* The rate if the row has one, else the round trip. */
enum metric row_main_metric(const struct row *row);
/* Whether a cost on its exit is one for KVM's exit reason of that name. */
bool key_stands_for(const struct row_key *key, const char *reason);
/* Whether it is the cancelled exit or KERNEL_PART. */
bool is_part(const struct row_key *key);
/* Whether its events are known to be no part of running a VM. */
bool key_is_without_vm(const struct row_key *key);
/* A guest configuration or a sequence in ring 0 is paid on every exit, of whatever kind. */
bool row_runs_in_vmm(const struct row *row);
bool row_is_per_user_exit(const struct row *row);
/* Releases before 1.2 did not save it. Their exits are known, and their counts say the rest. */
void add_reach(struct row_key *key, double user_exits);
/* Whether it is a cost, and not a round trip. */
bool quotes_cost(const struct row *row);
/* Whether it is a cost that was measured with the kernel's barrier beneath it. */
bool quoted_on_top(const struct row *row);
