/* Gives the sides their turns, and decides when to stop. */
#include "bench/compare/turns/sides.h"

#include "bench/cli/progress.h"
#include "bench/compare/compare.h"
#include "lib/method/random.h"

#define DEFAULT_SECONDS 25.0
#define DEFAULT_TIME_LIMIT 3600.0 /* on one run; with --time, that and GRACE_SECONDS */
#define GRACE_SECONDS 10.0
#define SLOW_START 1.0
#define LONGEST_TURN 10.0 /* that is spent to make up for a slow start of the side */

enum {
    ROUNDS_OF_SLOW_SIDES = 10,
    MOST_ROUNDS = 2560,
    MOST_RUNS_A_TURN = 1000,
    /*
     * We test up to eight times on growing data. That risks fewer false verdicts than this many
     * independent tests would.
     */
    LOOKS = 5,
};

struct side_job job_of(const struct request *request, struct work work)
{
    double limit = request->seconds > 0 ? request->seconds + GRACE_SECONDS : DEFAULT_TIME_LIMIT;

    return (struct side_job){.work = work, .runs = 1, .time_limit = limit, .cpu = request->cpu};
}

static const char *why_no_verdict(const struct contest *contest)
{
    EACH(side, contest->sides) {
        /* Each boot starts from the host's files, so the first has left nothing for the others. */
        if (side.guest.job_file)
            continue;
        const char *cause = first_run_differs(side.timings.items, side.timings.count);
        if (cause)
            return cause;
    }
    return NULL;
}

static struct result *compare_rounds(const struct contest *contest, size_t rounds, size_t looks)
{
    SCOPED_POINTER(struct side) sides = allocate(contest->sides.count, sizeof(*sides));
    struct test_terms terms = {.tests = looks,
                               .in_rounds = true,
                               .least_share = 0.5,
                               .gives_no_verdict = why_no_verdict(contest) != NULL};

    EACH_AT(taker_at, taker, contest->sides) {
        sides[taker_at].label = taker.name;
        for (size_t round = 0; round < rounds; round++)
            side_add_copy(&sides[taker_at], taker.turns.items[round]);
    }
    return compare_sides(sides, contest->sides.count, terms);
}

static bool is_decided(const struct contest *contest, size_t rounds)
{
    scratch_begin();
    struct result *comparison = compare_rounds(contest, rounds, LOOKS);
    bool answer = why_no_verdict(contest) || comparison_is_clear(comparison_of(comparison));

    scratch_end();
    return answer;
}

/* A side may have had its first turn already. */
static int play_round(struct contest *contest, size_t round, uint64_t *random, double done,
                      double seconds_left)
{
    SCOPED_POINTER(uint32_t) order = allocate(contest->sides.count, sizeof(*order));

    random_order(random, order, (uint32_t)contest->sides.count);
    for (size_t i = 0; i < contest->sides.count; i++) {
        struct turn_taker *side = &contest->sides.items[order[i]];
        progress_show(textf("round %zu: %s", round + 1, side->name), done, seconds_left);
        if (side->turns.count == round)
            TRY(side_turn(contest, side));
    }
    return STATUS_OK;
}

/* Where starting a side takes long, as a boot does, a turn measures for as long again. */
static uint64_t runs_that_pay_for_the_start(const struct contest *contest)
{
    double starting = 0, working = 0;

    EACH(side, contest->sides) {
        double measured = side.turns.items[0]->method.seconds;
        starting += (side.turn_seconds - measured) / (double)contest->sides.count;
        working = fmax(working, measured);
    }
    double runs = starting > SLOW_START ? fmin(starting, LONGEST_TURN) / working : 1;
    return (uint64_t)fmin(fmax(runs, 1), MOST_RUNS_A_TURN);
}

static bool turns_begin_differently(const struct contest *contest)
{
    size_t runs = contest->job.runs;

    EACH(side, contest->sides) {
        if (side.timings.count >= runs &&
            first_run_differs(side.timings.items + side.timings.count - runs, runs))
            return true;
    }
    return false;
}

static int start_again(struct contest *contest, uint64_t runs, uint64_t *random)
{
    contest->job.runs = runs;
    for (size_t i = 0; i < contest->sides.count; i++)
        contest->sides.items[i].turns.count = 0;
    return play_round(contest, 0, random, 0, 0);
}

/* Settles how many runs a turn has. All turns that count have the same number. */
static int play_first_round(struct contest *contest, uint64_t *random)
{
    TRY(play_round(contest, 0, random, 0, 0));
    uint64_t runs = runs_that_pay_for_the_start(contest);
    if (runs > 1)
        TRY(start_again(contest, runs, random));
    /* A build has work to do only in the first run of each boot. */
    if (turns_begin_differently(contest))
        TRY(start_again(contest, 1, random));
    return STATUS_OK;
}

static int play(const struct request *request, struct contest *contest, size_t *rounds)
{
    double budget = request->seconds > 0 ? request->seconds : DEFAULT_SECONDS;
    double began = seconds_now();
    size_t least = request->seconds > 0 ? 2 : ROUNDS_OF_SLOW_SIDES, most = MOST_ROUNDS;
    size_t next_look = RUNS_TO_SEE_STALLS;
    uint64_t random = request->seed;

    if (request->launches)
        least = most = request->launches;
    TRY(play_first_round(contest, &random));
    for (*rounds = 1; *rounds < most; ++*rounds) {
        if (*rounds == next_look && !request->launches) {
            if (is_decided(contest, *rounds))
                break;
            next_look *= 2;
        }
        double spent = seconds_now() - began, each = spent / (double)*rounds;
        double whole = fmax(request->launches ? 0 : budget, each * (double)least);
        if (*rounds >= least && spent + each > budget)
            break;
        TRY(play_round(contest, *rounds, &random, fmin(spent / whole, 1), whole - spent));
    }
    return STATUS_OK;
}

/* Unlike a comparison of files, this one is a measurement, with a time and a place. */
static void describe(struct result *comparison, const struct result *own)
{
    static name_list of_the_place = {"cpu", "family", "model", "microcode", "kernel", NULL};

    comparison->run_id = own->run_id;
    comparison->time = own->time;
    comparison->label = own->label;
    EACH(setting, comparison_of(comparison)->host_in_common) {
        if (is_one_of(setting.name, of_the_place))
            schema_set(&host_schema, &comparison->host, setting.name, setting.value);
    }
    EACH(row, comparison_of(comparison)->rows) {
        row->against = comparison_of(comparison)->labels.items[0];
    }
}

int sides_compare(struct session *session, struct contest *contest, struct result **comparison)
{
    size_t rounds = 0;
    int status = play(session->request, contest, &rounds);
    const char *cause = why_no_verdict(contest);

    progress_clear();
    *comparison = NULL;
    if (!rounds)
        return status;
    bool has_looked = !session->request->launches && rounds >= RUNS_TO_SEE_STALLS;
    *comparison = compare_rounds(contest, rounds, has_looked ? LOOKS : 1);
    describe(*comparison, session->result);
    comparison_of(*comparison)->no_verdict = cause;
    (*comparison)->lacks_verdict = cause != NULL;
    (*comparison)->partial = status != STATUS_OK;
    if (status)
        result_warn(*comparison, "PARTIAL: this holds the %zu rounds that had finished.", rounds);
    return status;
}
