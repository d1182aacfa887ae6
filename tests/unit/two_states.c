/* Seeded simulations of a core that is alone or shared, through the whole engine. */
#include "tests/unit/unit.h"

#include "bench/figures/summarise.h"
#include "lib/method/core.h"
#include "lib/method/random.h"
#include "tests/support/levels.h"
#include "tests/support/made_up_session.h"

enum { RUNS = 1000, ROUNDS = 48, ALONE_COST = 200, SHARED_COST = 320 };

struct core {
    uint64_t random;
    bool shared, always_shared;
    double drift;
    double wander, wander_size; /* of the cost, over many launches */
    double disturbance;         /* how often the mitigation makes the next reading say shared */
};

static double uniform(struct core *core)
{
    return ((double)(random_next(&core->random) >> 11) + 0.5) / (double)BIT(53);
}

static double normal(struct core *core)
{
    double radius = sqrt(-2 * log(uniform(core)));
    return radius * cos(2 * M_PI * uniform(core));
}

static enum core_state reading(struct core *core, bool after_mitigation)
{
    bool disturbed = after_mitigation && uniform(core) < core->disturbance;
    return core->shared || disturbed ? STATE_SHARED : STATE_ALONE;
}

/* Quiet spells last 40 blocks on average, and busy ones 60. */
static double block_time(struct core *core, double placement, bool treated)
{
    double was_shared = core->shared;
    if (uniform(core) < (core->shared ? 1.0 / 60 : 1.0 / 40))
        core->shared = !core->shared;
    core->shared |= core->always_shared;
    double busy = (was_shared + core->shared) / 2;
    double cost = ALONE_COST + busy * (SHARED_COST - ALONE_COST) + placement + core->wander;
    double outlier = uniform(core) < 0.03 ? 3000 * uniform(core) : 0;
    core->drift += 3 * normal(core);
    return 5000 + 2000 * busy + core->drift + (20 + 100 * busy) * normal(core) + outlier +
           (treated ? cost : 0);
}

static int simulated_launch(struct source *source, struct launch *launch, struct error *error)
{
    struct core *core = source->self;
    struct schedule schedule;
    enum core_state state = reading(core, false);
    double placement = 6 * normal(core);
    (void)error;
    core->wander = 0.8 * core->wander + 0.6 * core->wander_size * normal(core);
    schedule_open(&schedule, launch->in_play, 2, 0, launch->seed);
    while (schedule.round < ROUNDS) {
        struct block_plan block_plan = schedule_next(&schedule);
        struct block block = made_up_block(
            block_plan.treatment, block_time(core, placement, block_plan.treatment), state);
        enum core_state before = state;
        state = reading(core, block_plan.treatment);
        block.block_plan = block_plan;
        block.state = core_state_between(before, state);
        subject_add(source->subjects.items[0], &block, NULL);
    }
    return STATUS_OK;
}

static struct session *simulate(struct core *core, struct request *request, uint64_t launches)
{
    struct session *session = made_up_session(request);
    struct source source = {
        .launch = simulated_launch, .self = core, .weight = 1, .launches = launches};
    struct error error;
    request->seed = random_next(&core->random);
    core->wander = core->wander_size * normal(core);
    core->drift = 0;
    if (request->precision.given)
        source.most_launches = MAX_LAUNCHES;
    PUSH(source.subjects, subject_open(session, (struct subject_spec){.exit = "x", .channels = 1}));
    int status = launches_run(session, &source, 1, (struct budget){.seconds = 1}, &error);
    assert_int_equal(session_conclude(session, status, &error), STATUS_OK);
    free(source.subjects.items);
    return session;
}

struct score {
    double bias, coverage, widest, all_rounds, splits;
};

static struct score score(struct core core, struct request request, uint64_t launches)
{
    struct score sum = {0};
    for (int run = 0; run < RUNS; run++) {
        struct session *session = simulate(&core, &request, launches);
        const struct row *row = session->result->rows.items[1];
        struct interval cost = row->figures[COST];
        assert_int_equal(row->state, ROW_ALONE);
        assert_near(row->states[STATE_ALONE].share + row->states[STATE_SHARED].share, 1);
        sum.bias += (cost.value - ALONE_COST) / RUNS;
        sum.coverage += cost.low <= ALONE_COST && ALONE_COST <= cost.high ? 1.0 / RUNS : 0;
        sum.widest = fmax(sum.widest, cost.high - cost.value);
        sum.all_rounds += row->states[STATE_ALL].cost.value / RUNS;
        sum.splits += row->split.count ? 1.0 / RUNS : 0;
        end_session(session);
    }
    print_message("bias %.2f, coverage %.3f, splits %.3f\n", sum.bias, sum.coverage, sum.splits);
    return sum;
}

TEST(the_cost_alone_has_no_bias_and_covers_95_percent)
{
    struct score found =
        score((struct core){.random = 1, .disturbance = 0.15}, (struct request){0}, 40);
    assert_true(fabs(found.bias) < 0.3);
    assert_true(found.coverage >= 0.925 && found.coverage <= 0.975);
    assert_true(found.all_rounds > ALONE_COST + 40);
    assert_true(found.splits < 0.01);
}

TEST(stopping_at_a_precision_keeps_the_coverage)
{
    struct request request = {.precision = {true, false, 3}};
    struct score found = score((struct core){.random = 2, .disturbance = 0.15}, request, 10);
    assert_true(fabs(found.bias) < 0.3 && found.widest <= 3);
    assert_true(found.coverage >= 0.925 && found.coverage <= 0.975);
}

/* Taken across launches as if they were independent, such an interval covers about 65%. */
TEST(a_cost_that_wanders_gets_its_interval_from_batches)
{
    struct score found =
        score((struct core){.random = 3, .wander_size = 8}, (struct request){0}, 80);
    assert_true(found.coverage >= 0.85);
}

TEST(a_core_that_is_never_alone_is_said_to_be_shared)
{
    struct request request = {0};
    struct session *session =
        simulate(&(struct core){.shared = true, .always_shared = true}, &request, 20);
    const struct row *row = session->result->rows.items[1];
    assert_int_equal(row->state, ROW_SHARED);
    assert_near(row->figures[COST].value, row->states[STATE_ALL].cost.value);
    assert_non_null(strstr(session->result->warnings.items[0], "never seen alone"));
    end_session(session);
}

TEST(two_groups_of_launches_are_found)
{
    struct core core = {.random = 4};
    double costs[40];
    for (size_t i = 0; i < COUNT(costs); i++)
        costs[i] = 10 * normal(&core) + (i % 10 < 3 ? -900 : 60);
    assert_int_equal(two_groups(costs, COUNT(costs)), 12);
}

static struct row *plain_row(struct result *result, double cycles)
{
    struct row *row = result_add_row(result);
    row->status = ROW_OK;
    row->state = ROW_ALONE;
    for (int i = 0; i < 12; i++)
        PUSH(row->launches[CYCLES], cycles + 20 * (i % 3));
    row->figures[CYCLES] = across_launches(&row->launches[CYCLES], NULL);
    return row;
}

TEST(a_slowdown_that_outlasts_the_run_is_announced)
{
    struct result *result = result_new(KIND_MEASURE);
    struct row *before = plain_row(result, 5000), *slower = plain_row(result, 5550);
    judge_carry_over(result, before, plain_row(result, 5100));
    judge_carry_over(result, slower, before);
    slower->state = ROW_SHARED;
    judge_carry_over(result, before, slower);
    assert_int_equal(result->warnings.count, 0);
    slower->state = ROW_ALONE;
    judge_carry_over(result, before, slower);
    assert_non_null(
        strstr(result->warnings.items[0], "5020 cycles before the first barrier and 5570"));
    result_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cost_alone_has_no_bias_and_covers_95_percent),
        cmocka_unit_test(stopping_at_a_precision_keeps_the_coverage),
        cmocka_unit_test(a_cost_that_wanders_gets_its_interval_from_batches),
        cmocka_unit_test(a_core_that_is_never_alone_is_said_to_be_shared),
        cmocka_unit_test(two_groups_of_launches_are_found),
        cmocka_unit_test(a_slowdown_that_outlasts_the_run_is_announced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
