/* Seeded simulations through the whole engine: of a core's states, its memory, and its ticks. */
#include "tests/unit/unit.h"

#include "bench/explain/price/price.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/run.h"
#include "lib/method/core.h"
#include "lib/method/random.h"
#include "tests/support/levels.h"
#include "tests/support/made_up_session.h"

enum { ROUNDS = 48, ALONE_COST = 200, SHARED_COST = 320 };

/* The first argument may ask for fewer, and the tolerances then grow as chance does. */
static int runs = 1000;

static double within(double at_a_thousand)
{
    return at_a_thousand * sqrt(1000.0 / runs);
}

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

static int simulated_launch(struct source *source, struct launch *launch)
{
    struct core *core = source->self;
    struct subject *subject = source->subjects.items[0];
    enum core_state state = reading(core, false);
    double placement = 6 * normal(core);
    struct block_plan plan;
    core->wander = 0.8 * core->wander + 0.6 * core->wander_size * normal(core);
    subject_choose_pairs(subject, launch->pairs);
    struct schedule schedule = launch_begin(launch, ROUNDS, false);
    do {
        plan = schedule_next(&schedule);
        struct block block = made_up_block(0, block_time(core, placement, plan.treatment), state);
        enum core_state before = state;
        state = reading(core, plan.treatment);
        block.block_plan = plan;
        block.state = core_state_between(before, state);
        subject_add(subject, &block, NULL);
    } while (!plan.may_stop);
    return STATUS_OK;
}

static struct session *run_source(struct source source, struct request *request, uint32_t rows)
{
    struct session *session = made_up_session(request, rows);
    source.weight = 1;
    PUSH(source.subjects, subject_open(session, (struct subject_spec){.exit = "x", .channels = 1}));
    int status = launches_run(session, &source, 1, (struct budget){.seconds = 100});
    assert_int_equal(run_conclude(session, status), STATUS_OK);
    return session;
}

static struct session *simulate(struct core *core, struct request *request, uint64_t launches)
{
    struct source source = {.launch = simulated_launch, .self = core, .launches = launches};
    request->seed = random_next(&core->random);
    core->wander = core->wander_size * normal(core);
    core->drift = 0;
    source.launch_seconds = request->precision.given;
    return run_source(source, request, 1);
}

struct score {
    double bias, truth, next_run, widest, all_rounds; /* the second and third are shares covered */
};

static struct score score(struct core core, struct request request, uint64_t launches)
{
    struct score sum = {0};
    struct interval last = NO_FIGURE;
    for (int run = 0; run < runs; run++) {
        struct session *session = simulate(&core, &request, launches);
        const struct row *row = session->result->rows.items[1];
        struct interval cost = row->figures[QUOTED];
        assert_int_equal(row->rounds, ROUNDS_ALONE);
        assert_near(row->states[STATE_ALONE].share + row->states[STATE_SHARED].share, 1);
        sum.bias += (cost.value - ALONE_COST) / runs;
        sum.truth += cost.low <= ALONE_COST && ALONE_COST <= cost.high ? 1.0 / runs : 0;
        sum.next_run += last.low <= cost.value && cost.value <= last.high ? 1.0 / runs : 0;
        /* A run that used all its launches must own up to a miss, and any other must not miss. */
        if (session->result->method.launches < MAX_LAUNCHES ||
            session->result->method.precision_met == FLAG_YES)
            sum.widest = fmax(sum.widest, cost.high - cost.value);
        sum.all_rounds += row->states[STATE_ALL].cost.value / runs;
        last = cost;
        end_session(session);
    }
    print_message("bias %.2f, covers the truth in %.3f and the next run in %.3f\n", sum.bias,
                  sum.truth, sum.next_run);
    return sum;
}

TEST(the_cost_alone_has_no_bias_and_covers_95_percent_of_next_runs)
{
    struct score found =
        score((struct core){.random = 1, .disturbance = 0.15}, (struct request){0}, 40);
    assert_true(fabs(found.bias) < within(0.3));
    assert_true(fabs(found.next_run - 0.95) <= within(0.025));
    assert_true(found.all_rounds > ALONE_COST + 40);
}

TEST(stopping_at_a_precision_keeps_the_coverage)
{
    struct request request = {.precision = {true, false, 5}};
    struct score found = score((struct core){.random = 2, .disturbance = 0.15}, request, 10);
    assert_true(fabs(found.bias) < within(0.3) && found.widest <= request.precision.value);
    assert_true(fabs(found.next_run - 0.95) <= within(0.025));
}

/* Taken across launches as if they were independent, such an interval covers about 65%. */
TEST(a_cost_that_wanders_gets_its_interval_from_batches)
{
    struct score found =
        score((struct core){.random = 3, .wander_size = 8}, (struct request){0}, 80);
    assert_true(found.next_run >= 0.85);
}

TEST(a_core_that_is_never_alone_is_said_to_be_shared)
{
    struct request request = {0};
    struct session *session =
        simulate(&(struct core){.shared = true, .always_shared = true}, &request, 20);
    const struct row *row = session->result->rows.items[1];
    assert_string_equal(row->quoted.state, "shared");
    assert_true(fabs(row->figures[QUOTED].value - SHARED_COST) < 15);
    assert_string_equal(session->result->warnings.items[0], SHARED_CORE_WARNING);
    end_session(session);
}

enum { FEELS = 1, LINGERS = 2, FEELS_COST = 25, LINGERS_COST = 1000, RELEARNING = 200, TAIL = 300 };

/*
 * Once LINGERS has run, FEELS is dearer until the code moves. With has_tail, so is every exit of
 * the next block, wherever it is.
 */
struct memory {
    struct core core;
    bool has_tail, shares_placements; /* the second is a design that gives no pair its own */
    bool is_disturbed, follows;
};

static int launch_with_memory(struct source *source, struct launch *launch)
{
    struct memory *memory = source->self;
    struct subject *subject = source->subjects.items[0];
    struct block_plan plan;
    subject_choose_pairs(subject, launch->pairs);
    struct schedule schedule = launch_begin(launch, ROUNDS_A_PLACEMENT, false);
    do {
        plan = schedule_next(&schedule);
        double time = 5000 + 5 * normal(&memory->core);
        memory->is_disturbed &= !plan.moves || memory->shares_placements;
        memory->is_disturbed |= plan.treatment == LINGERS;
        if (plan.treatment == FEELS)
            time += FEELS_COST + (memory->is_disturbed ? RELEARNING : 0);
        if (plan.treatment == LINGERS)
            time += LINGERS_COST;
        else if (memory->follows && memory->has_tail)
            time += TAIL;
        memory->follows = plan.treatment == LINGERS;
        struct block block = made_up_block(0, time, STATE_ALL);
        block.block_plan = plan;
        subject_add(subject, &block, NULL);
    } while (!plan.may_stop);
    if (subject->rows[LINGERS]) {
        struct after_barrier *after = &subject->launch_data->after[LINGERS];
        *after = (struct after_barrier){.runs = 1, .plain = 5000, .route_cost = NAN};
        for (size_t i = 0; i < CURVE_EXITS; i++)
            after->excess[i] = 5 * normal(&memory->core) + (memory->has_tail ? TAIL : 0);
    }
    return STATUS_OK;
}

static double cost_with_memory(struct memory memory, uint32_t rows, size_t row)
{
    struct request request = {.seed = 5};
    struct source source = {.launch = launch_with_memory, .self = &memory, .launches = 40};
    struct session *session = run_source(source, &request, rows);
    double cost = session->result->rows.items[row]->figures[QUOTED].value;
    if (rows == LINGERS)
        assert_int_equal(isnan(session->result->rows.items[LINGERS]->recovery.settled_after) != 0,
                         memory.has_tail);
    end_session(session);
    return cost;
}

TEST(a_row_is_the_same_alone_and_beside_one_that_lingers)
{
    assert_true(fabs(cost_with_memory((struct memory){0}, 1, FEELS) - FEELS_COST) < 1);
    assert_true(fabs(cost_with_memory((struct memory){0}, 2, FEELS) - FEELS_COST) < 1);
    assert_true(cost_with_memory((struct memory){.shares_placements = true}, 2, FEELS) >
                RELEARNING);
}

TEST(a_tail_is_washed_out_and_not_charged_to_the_control)
{
    struct memory memory = {.has_tail = true};
    assert_true(fabs(cost_with_memory(memory, 2, LINGERS) - LINGERS_COST) < 1);
    assert_true(fabs(cost_with_memory(memory, 2, FEELS) - FEELS_COST) < 1);
}

static struct row *plain_row(struct result *result, double cycles)
{
    struct row *row = result_add_row(result);
    row->status = ROW_OK;
    row->rounds = ROUNDS_ALONE;
    row->quoted.unit = UNIT_CORE;
    row->figures[QUOTED] = student_interval(cycles, 20, 5);
    return row;
}

TEST(a_slowdown_that_outlasts_the_run_is_found)
{
    struct result *result = result_new(&measure_kind);
    struct row *before = plain_row(result, 5000), *slower = plain_row(result, 6500);
    assert_false(has_lasting_effect(result, before, plain_row(result, 5100)));
    assert_false(has_lasting_effect(result, slower, before));
    assert_true(has_lasting_effect(result, before, slower));
    assert_near(result->tcp_loopback.after.value, 6500);
    slower->rounds = ROUNDS_SELDOM_ALONE;
    assert_false(has_lasting_effect(result, before, slower));
    result_drop_rows(result);
}

static double ticks_in_the_kernel(struct core *chance, int ticks, double share)
{
    double count = 0;

    for (int i = 0; i < ticks; i++)
        count += uniform(chance) < share;
    return count;
}

/*
 * The worst case for a ceiling: the program makes only empty calls, which nothing counts. Ticks see
 * 60% of their time, in the program and in our own short loop.
 */
TEST(chance_makes_a_ceiling_too_low_in_one_run_of_a_hundred)
{
    enum { TRIES = 10000, PROGRAM_TICKS = 600, LOOP_TICKS = 40 };
    struct core chance = {.random = 1};
    struct result *result = result_new(&explain_kind);
    struct program_counts program;
    int too_low = 0;

    schema_blank(&program_counts_schema, &program);
    program.seconds = program.cpu_seconds = PROGRAM_TICKS;
    program.unsorted_seconds = program.new_processes = 0;
    for (int i = 0; i < TRIES; i++) {
        struct accounting accounting = {.tick = 1, .calls.whole = LOOP_TICKS};
        accounting.calls.system = ticks_in_the_kernel(&chance, LOOP_TICKS, 0.6);
        program.system_seconds = ticks_in_the_kernel(&chance, PROGRAM_TICKS, 0.8 * 0.6);
        explain_ceiling(result, &program, &accounting);
        too_low += explanation_of(result)->ceiling.value < 80;
    }
    /* 100, and three standard deviations. */
    assert_in_range(too_low, 70, 130);
    result_drop_rows(result);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cost_alone_has_no_bias_and_covers_95_percent_of_next_runs),
        cmocka_unit_test(stopping_at_a_precision_keeps_the_coverage),
        cmocka_unit_test(a_cost_that_wanders_gets_its_interval_from_batches),
        cmocka_unit_test(a_core_that_is_never_alone_is_said_to_be_shared),
        cmocka_unit_test(a_row_is_the_same_alone_and_beside_one_that_lingers),
        cmocka_unit_test(a_tail_is_washed_out_and_not_charged_to_the_control),
        cmocka_unit_test(a_slowdown_that_outlasts_the_run_is_found),
        cmocka_unit_test(chance_makes_a_ceiling_too_low_in_one_run_of_a_hundred),
    };

    if (argc > 1)
        runs = (int)strtol(argv[1], NULL, 10);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
