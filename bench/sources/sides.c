/* Gives the sides their turns, and decides when to stop. */
#include "bench/sources/sides.h"

#include <math.h>
#include <stdlib.h>

#include "bench/compare/compare.h"
#include "bench/engine/progress.h"
#include "bench/figures/summarise.h"
#include "lib/base/child.h"
#include "lib/method/random.h"

#define DEFAULT_SECONDS 25.0
#define LONGEST_TURN 10.0 /* that is spent to make up for a slow start of the side */

enum {
    FIRST_LOOK = 5, /* rounds; each later look is after twice as many */
    MOST_ROUNDS = 2560,
    LOOKS = 5, /* as many independent ones would give chance the same scope as ours do */
};

static struct result *compare_rounds(const struct turn_takers *takers, size_t rounds, size_t looks)
{
    SCOPED_MEMORY struct side *sides = allocate(takers->count, sizeof(*sides));

    /* A comparison uses its results up. */
    EACH(taker, *takers) {
        sides[taker_at].label = taker.name;
        for (size_t round = 0; round < rounds; round++) {
            PUSH(sides[taker_at].results, result_copy(taker.turns.items[round]));
            summarise_loaded(sides[taker_at].results.items[round]);
        }
    }
    struct result *comparison =
        compare_sides(sides, takers->count,
                      (struct test_terms){.tests = looks, .in_rounds = true, .least_share = 0.5});
    for (size_t i = 0; i < takers->count; i++)
        results_free(&sides[i].results);
    return comparison;
}

static bool is_clear(const struct turn_takers *sides, size_t rounds)
{
    struct result *comparison = compare_rounds(sides, rounds, LOOKS);
    bool answer = comparison_is_clear(comparison->comparison);

    result_free(comparison);
    return answer;
}

/* Where starting a side takes long, as a boot does, the next turns measure for as long again. */
static double seconds_for_turns(const struct turn_takers *sides, struct side_job job,
                                double round_seconds)
{
    const struct results *turns = &sides->items[0].turns;
    const struct result *last = turns->items[turns->count - 1];
    double measuring = last->method.seconds;

    if (job.command[0] && last->rows.count)
        measuring += last->rows.items[0]->figures[QUOTED].value / 1e9;
    double starting = round_seconds / (double)sides->count - measuring;
    return starting > fmax(measuring - job.seconds, 1) ? fmin(starting, LONGEST_TURN) : 0;
}

int sides_compare(struct session *session, struct turn_takers *sides, struct side_job job,
                  const char *program, struct result **comparison, struct error *error)
{
    const struct request *request = session->request;
    double budget = request->seconds > 0 ? request->seconds : DEFAULT_SECONDS,
           began = seconds_now();
    /* Slow sides get a second look, because the first finds only what is very clear. */
    size_t least = request->seconds > 0 ? 2 : 2 * FIRST_LOOK, most = MOST_ROUNDS, rounds = 0;
    SCOPED_MEMORY uint32_t *order = allocate(sides->count, sizeof(*order));
    uint64_t random = request->seed;
    int status = STATUS_OK;

    if (request->launches)
        least = most = request->launches;
    for (size_t look = FIRST_LOOK; rounds < most;) {
        double start = seconds_now(), spent = start - began,
               each = rounds ? spent / (double)rounds : 0;
        double whole =
            request->launches ? each * (double)least : fmax(budget, each * (double)least);
        if (rounds >= least && spent + each > budget)
            break;
        random_order(&random, order, (uint32_t)sides->count);
        for (size_t i = 0; i < sides->count && !status; i++) {
            struct turn_taker *side = &sides->items[order[i]];
            progress_show(textf("round %zu: %s", rounds + 1, side->name),
                          rounds ? fmin(spent / whole, 1) : 0, rounds ? whole - spent : 0);
            status = side_turn(session, side, job, program, error);
            if (status && status != STATUS_INTERRUPTED)
                error_set(error, "the side '%s' failed in round %zu: %s", side->name, rounds + 1,
                          error->text);
        }
        if (status)
            break;
        rounds++;
        job.seconds = seconds_for_turns(sides, job, seconds_now() - start);
        if (rounds < look || request->launches)
            continue;
        look *= 2;
        if (is_clear(sides, rounds))
            break;
    }
    progress_clear();
    *comparison = rounds ? compare_rounds(sides, rounds, request->launches ? 1 : LOOKS) : NULL;
    if (*comparison && status) {
        (*comparison)->partial = true;
        result_warn(*comparison, "PARTIAL: this holds the %zu rounds that had finished.", rounds);
    }
    return status;
}

void sides_free(struct turn_takers *sides)
{
    EACH(side, *sides) {
        free(side.prefix.items);
        results_free(&side.turns);
    }
    free(sides->items);
}
