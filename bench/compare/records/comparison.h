/* The bodies of results of the kinds compare and trend. */
#pragma once

#include "bench/result/result.h"

/* With fewer, one stall in seven runs would go unseen more often than one time in 20. */
enum { RUNS_TO_SEE_STALLS = 20 };

enum test_kind { TEST_NONE, TEST_YUEN, TEST_WELCH, TEST_RANKS, TEST_PREDICTION, TEST_PAIRED };

/* One figure on the two sides. */
struct change {
    double old, new; /* each side's centre, of the kind that the test compares */
    struct interval shift, percent;
    double old_core, new_core; /* the same again, if that is in core cycles */
    struct interval shift_core;
    enum test_kind test_kind; /* TEST_NONE: too few runs */
    struct test test;

    /* Never saved: */
    double level;            /* of that test */
    bool has_uncertain_base; /* so that a percentage has no bounds */
};

enum judgement { JUDGED_NOT, JUDGED_PASS, JUDGED_BLIND, JUDGED_MISSING, JUDGED_FAIL };

/* What --fail-above made of a row. */
struct gate_record {
    enum judgement gate;
    const char *gate_reason; /* unless it passed */
};

struct change_row {
    struct row_key key;
    const char *column;  /* the label of its new side */
    const char *against; /* that of its old side, if the sides took turns */
    const char *old_command_digest, *command_digest;
    const char *cpu; /* if a side has several */
    const char *metric, *unit, *note;
    const char *on_top_of; /* on both sides */
    const char *state;     /* of the core in the rounds compared; NULL if neither side knew it */
    enum basis basis;      /* of the new side's cost */
    bool unverified;
    bool held;          /* each side held another mitigation */
    bool bases_differ;  /* one side's cost is a bound or an estimate, and the other's is not */
    bool states_differ; /* too few of the runs have a state of the core in common */
    struct texts differences; /* in what ran on the two sides */
    int64_t old_runs, new_runs, old_boots, new_boots;
    struct change main, cost;
    double tsc_hz, unit_hz; /* of the old side */
    enum flag per_user_exit;
    struct gate_record judged;

    /* Never saved: */
    bool has_route_call; /* its change includes a system call that only one side makes */
    bool newly_fails, lost_effect;
    bool effect_is_in_doubt; /* the new side may have lost one that the old side had */
};

enum side_name { SIDE_UNSTATED, SIDE_OLD, SIDE_NEW };
enum other_side {
    OTHER_UNSTATED,
    OTHER_ABSENT,
    OTHER_RAN_SOMETHING_ELSE,
    OTHER_UNAVAILABLE,
    OTHER_NOT_APPLICABLE,
    OTHER_FAILED
};

struct unmatched_row {
    struct row_key key;
    const char *column, *cpu;
    enum side_name only_in;
    enum other_side other_side;
    struct gate_record judged;
    bool has_matched_twin; /* another row of its key was compared; never saved */
};

#define NOT_RECORDED "(not recorded)"

struct difference {
    const char *name, *old, *new, *column;
};

NAMED_LIST(differences, struct difference *);

struct comparison {
    struct texts labels;
    const char *next;       /* what ab or check asks of its user, in a sentence */
    const char *no_verdict; /* why the runs of ab cannot be compared */
    LIST(struct change_row *) rows;
    LIST(struct unmatched_row *) unmatched;
    struct differences host_differences;
    struct properties host_in_common;
};

schema_fn change_row_schema, gate_schema, difference_schema;
typedef struct gate_record gate_schema_type;
typedef struct difference difference_schema_type;
extern name_list judgement_names, other_side_names;

/* What people call that side of the column. */
const char *side_label(const struct comparison *comparison, enum side_name side,
                       const char *column);
bool compares_rates(const struct change_row *row);
/* The change in the quoted figure. */
const struct change *leading_change(const struct change_row *row);
/* A cost near 0 has no useful percentage. So small a change in it is of no account. */
double least_notable_change(const struct change_row *row, const struct change *change);

extern const struct kind compare_kind;

static inline struct comparison *comparison_of(const struct result *result)
{
    return result->body;
}

/* One run of a trend. It has no value if it lacks the state that the row is drawn in. */
struct point {
    const char *time, *label, *file;
    double value, low, high;
};

struct step_change {
    double index;                    /* of the first point after it */
    const char *time, *label, *file; /* of that point */
    double before, after, percent;
    struct differences host_differences; /* in the host, the code or the label */
};

struct trend_row {
    struct row_key key;
    const char *cpu; /* if the results have several */
    const char *metric, *unit, *state, *note, *options, *on_top_of;
    enum basis basis;
    bool unverified;
    double level; /* since the last step */
    LIST(struct point *) points;
    LIST(struct step_change *) changes;
    struct gate_record judged; /* only in results that were saved before release 3 */
};

struct trend {
    LIST(struct trend_row *) rows;
};

schema_fn trend_row_schema;
extern const struct kind trend_kind;

static inline struct trend *trend_of(const struct result *result)
{
    return result->body;
}
