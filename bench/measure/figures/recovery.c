/* What a barrier leaves behind: for some exits, or for good. */
#include "bench/measure/figures/figures.h"

/* A plain exit moves by a few percent with no barrier, so a smaller excess counts as none. */
#define SLOWER_SHARE 0.05
enum {
    LAST_EXITS = 8,     /* of the curve, which show whether it stays settled */
    LONGEST_WASHOUT = 8 /* blocks */
};

/* That of the row's figures, or while the run goes on, the commoner one. */
static enum core_state state_for_curve(const struct row *row)
{
    const struct series *plain = row->recovery.plain;

    if (row->quoted.state)
        return row_leading_state(row);
    if (MOST(plain[STATE_ALONE].count, plain[STATE_SHARED].count) < 2)
        return STATE_ALL;
    return plain[STATE_ALONE].count >= plain[STATE_SHARED].count ? STATE_ALONE : STATE_SHARED;
}

void recovery_summarise(struct row *row)
{
    struct recovery *recovery = &row->recovery;
    enum core_state state = state_for_curve(row);
    double threshold = SLOWER_SHARE * across_launches(&recovery->plain[state]).value;
    double before_last = (double)recovery->excess.count - LAST_EXITS;
    double last_in_doubt = 0, last_slow = 0, tail = 0;

    EACH(point, recovery->excess) {
        struct interval excess = across_launches(&point->launches[state]);
        point->value = excess.value;
        point->low = excess.low;
        point->high = excess.high;
        if (!(excess.high < threshold))
            last_in_doubt = point->exits;
        if (excess.low > threshold)
            last_slow = point->exits;
        if (point->exits > before_last)
            tail += excess.value / LAST_EXITS;
    }
    recovery->settled = SETTLING_UNKNOWN;
    if (last_in_doubt <= before_last)
        recovery->settled = SETTLING_SHOWN;
    else if (last_slow > before_last)
        recovery->settled = SETTLING_NEVER;
    recovery->settled_after = recovery->settled == SETTLING_SHOWN ? last_in_doubt : NAN;
    recovery->washout = tail > threshold ? LONGEST_WASHOUT : 1;
}

bool has_lasting_effect(struct result *result, const struct row *before, const struct row *after)
{
    /* A busy sibling thread must not pass for the barrier's doing. */
    if (!before->quoted.unit || !same_state(before, after) || before->rounds == ROUNDS_SELDOM_ALONE)
        return false;
    result->tcp_loopback = (struct lasting_effect){before->figures[QUOTED], after->figures[QUOTED],
                                                   before->quoted.unit};
    struct interval change = interval_difference(after->figures[QUOTED], before->figures[QUOTED]);
    return change.low > SLOWER_SHARE * before->figures[QUOTED].value;
}

void estimate_recovery(struct result *result)
{
    EACH(row, result->rows) {
        if (row->status != ROW_OK || !row->recovery.excess.count)
            continue;
        recovery_summarise(row);
        if (row->recovery.settled == SETTLING_NEVER)
            result_warn(result,
                        "Exits stay slow for long after %s, so its cost is at least that shown. "
                        "Compare two boots for the whole.",
                        row->key.mitigation);
    }
}
