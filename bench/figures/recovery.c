/* What a barrier leaves behind: for some exits, or for good. */
#include <math.h>

#include "bench/figures/summarise.h"

/* A plain exit moves by a few percent with no barrier, so a smaller excess counts as none. */
#define SLOWER_SHARE 0.05
enum {
    SETTLED_EXITS = 8,  /* at the end of the curve, to show that it stays settled */
    LONGEST_WASHOUT = 8 /* blocks */
};

void recovery_summarise(struct recovery *recovery)
{
    double unsettled = 0, plain = across_launches(&recovery->plain).value;

    EACH(point, recovery->excess) {
        struct interval excess = across_launches(&point->launches);
        point->value = excess.value;
        point->low = excess.low;
        point->high = excess.high;
        if (excess.low > SLOWER_SHARE * plain)
            unsettled = point->exits;
    }
    recovery->settled_after =
        unsettled <= (double)recovery->excess.count - SETTLED_EXITS ? unsettled : NAN;
    /* A block drops its first exits in any case. Few launches cannot show that they are enough. */
    bool is_known = recovery->excess.items[0]->launches.count >= ENOUGH_LAUNCHES;
    recovery->washout = is_known && unsettled <= BLOCK_WARM_UP ? 0 : 1;
    if (isnan(recovery->settled_after))
        recovery->washout = LONGEST_WASHOUT;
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
