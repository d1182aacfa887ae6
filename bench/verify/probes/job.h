/* One measurement that a probe can make, as data. */
#pragma once

#include "lib/method/sequence.h"

enum branch_kind {
    BRANCH_CONDITIONAL,
    BRANCH_JUMP,
    BRANCH_INDIRECT, /* a jump; an indirect call is a call */
    BRANCH_CALL,
    BRANCH_RETURN,
    BRANCH_KINDS
};

/* Without the call to the sequence and its final return. */
struct branch_counts {
    uint32_t taken[BRANCH_KINDS];
};

enum { MOST_RETURNS = 128 }; /* nested calls, or discarded returns, in one job */

/* Each but the last gives cycles. */
enum job_kind {
    JOB_HISTORY,         /* that a jump gains from repeating a branch before the code */
    JOB_UNLINKED,        /* the same where it never repeats it, which should be 0 */
    JOB_PENDING_RETURNS, /* that the code adds to 16 returns after it */
    JOB_LAST_RETURN,     /* that a call's return loses by all that ran since the call */
    JOB_COUNT,           /* counts the code's branches */
};

struct probe_job {
    enum job_kind kind;
    struct code code; /* or, with no bytes, a chain of taken branches: */
    enum branch_kind chain_kind;
    uint32_t chain_length;
    /* For JOB_LAST_RETURN: nested calls before the code, and returns that use up entries after. */
    uint32_t nested, discarded;
};
