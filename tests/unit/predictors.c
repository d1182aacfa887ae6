/* The sizes, the margins and the search, against a model of a CPU whose sizes are known. */
#include <math.h>

#include "bench/verify/effects/probes.h"
#include "lib/method/random.h"
#include "tests/support/predictor_model.h"
#include "tests/unit/unit.h"

enum { LAUNCHES = 15, LINES = 16, WIDTH = 64 };

/* A model's code is its branch counts. */
static struct code code_of(const struct branch_counts *counts)
{
    return (struct code){(const uint8_t *)counts, sizeof(*counts), 0, 1};
}

static int read_model(void *self, struct probe_readings *readings)
{
    struct predictor_model *model = self;

    for (size_t i = 0; i < readings->count; i++) {
        struct reading *reading = &readings->items[i];
        double values[LAUNCHES];
        reading->counts.taken[reading->job.chain_kind] = reading->job.chain_length;
        if (reading->job.code.bytes)
            memcpy(&reading->counts, reading->job.code.bytes, sizeof(reading->counts));
        for (size_t n = 0; n < LAUNCHES; n++)
            values[n] = true_signal(model, reading->job, reading->counts) +
                        model->noise * (random_below(&model->random, 2001) / 1000.0 - 1);
        reading->signal = trimmed_interval(values, LAUNCHES);
    }
    return STATUS_OK;
}

static struct predictors measured(struct predictor_model *model, struct sizes *sizes)
{
    struct predictors predictors = {.prober = {.read = read_model, .self = model}};

    schema_blank(&sizes_schema, sizes);
    assert_int_equal(predictors_measure(&predictors, sizes), STATUS_OK);
    return predictors;
}

static struct effect_finding finding_of(const struct predictors *predictors, enum probe probe,
                                        struct branch_counts counts)
{
    struct sequence_effect effect = {.code = code_of(&counts), .probe = probe};

    assert_int_equal(effects_find(predictors, &(struct sequence_effects){&effect, 1}), 0);
    return effect.finding;
}

static struct branch_counts loop(uint32_t outer, uint32_t inner)
{
    return (struct branch_counts){{outer * inner - 1, outer * inner, 0, outer + 1, outer + 1}};
}

TEST(sizes_are_found_to_within_two)
{
    static const struct predictor_model models[] = {{29, 16, {1, 1, 1, 1, 1}, 5, 1, 0},
                                                    {194, 32, {1, 1, 1, 1, 1}, 8, 1.5, 0},
                                                    {64, 52, {1, 0, 0, 0, 0}, 5, 1, 0}};

    for (uint64_t seed = 0; seed < 60; seed++) {
        struct predictor_model model = models[seed % COUNT(models)];
        struct sizes sizes;
        model.random = seed;
        struct predictors predictors = measured(&model, &sizes);
        assert_true(fabs(sizes.history.length - model.length) <= 2);
        assert_true(fabs(sizes.returns.depth - model.depth) <= 2);
        assert_memory_equal(predictors.records, model.records, sizeof(model.records));
    }
}

TEST(margins_count_what_the_cpu_records)
{
    struct predictor_model all = {194, 32, {1, 1, 1, 1, 1}, 8, 0.3, 1},
                           few = {64, 64, {1}, 5, 0.3, 1};
    struct sizes sizes;
    struct predictors predictors = measured(&all, &sizes);

    assert_near(finding_of(&predictors, PROBE_HISTORY, loop(12, 7)).margin, 193 + 2 - 194);
    assert_int_equal(finding_of(&predictors, PROBE_HISTORY, loop(12, 7)).effect, EFFECT_SHOWN);
    assert_int_equal(finding_of(&predictors, PROBE_HISTORY, loop(1, 94)).effect, EFFECT_ABSENT);
    struct branch_counts one = {.taken[BRANCH_CALL] = 1}, fill = {.taken[BRANCH_CALL] = 32};
    assert_near(finding_of(&predictors, PROBE_RETURNS, one).margin, 1);
    assert_true(finding_passes(finding_of(&predictors, PROBE_RETURNS, fill), NAN));
    predictors = measured(&few, &sizes);
    assert_near(finding_of(&predictors, PROBE_HISTORY, loop(12, 7)).margin, 83 - 64);
    assert_near(finding_of(&predictors, PROBE_RETURNS, fill).margin, 32);
    assert_false(finding_passes(finding_of(&predictors, PROBE_RETURNS, fill), NAN));
}

struct sweep_model {
    const struct predictors *predictors;
    bool is_ragged;
    size_t probed;
};

/* On a ragged edge, loops of one length fail among longer and shorter ones that clear. */
static struct branch_counts counts_of(const struct sweep_model *sweep, uint32_t outer,
                                      uint32_t inner)
{
    return loop(outer, sweep->is_ragged && (outer + inner) % 3 == 0 ? 1 : inner);
}

static double cost_of(double outer, double inner)
{
    return 2 * outer * inner + 5 * outer + (inner > 30 ? 40 : 0);
}

static int probe_loops(void *self, const struct candidates *candidates)
{
    struct sweep_model *sweep = self;

    EACH(candidate, *candidates) {
        const double *counts = candidate->settings.items;
        candidate->finding = finding_of(sweep->predictors, PROBE_HISTORY,
                                        counts_of(sweep, (uint32_t)counts[0], (uint32_t)counts[1]));
        sweep->probed++;
    }
    return STATUS_OK;
}

static int time_loops(UNUSED void *self, const struct candidates *candidates)
{
    EACH(candidate, *candidates) {
        candidate->cost =
            lone_value(cost_of(candidate->settings.items[0], candidate->settings.items[1]));
    }
    return STATUS_OK;
}

/* The winner's cost, or INFINITY; *best is that of trying every loop on the model's truth. */
static double searched(struct predictor_model model, bool is_ragged, uint32_t margin, double *best)
{
    struct sizes sizes;
    struct predictors predictors = measured(&model, &sizes);
    struct sweep_model sweep = {&predictors, is_ragged, 0};
    struct search search = {{0}, WIDTH, probe_loops, time_loops, &sweep};
    struct candidate *winner;
    struct predictor_model longer = model;

    longer.length += margin;
    longer.signal = 1;
    *best = INFINITY;
    for (uint32_t i = 0; i < LINES * WIDTH; i++) {
        uint32_t outer = 1 + i / WIDTH, inner = 1 + i % WIDTH;
        PUSH(search.all, schema_new(&candidate_schema));
        PUSH(search.all.items[i]->settings, outer);
        PUSH(search.all.items[i]->settings, inner);
        if (!true_signal(&longer, (struct probe_job){.kind = JOB_HISTORY},
                         counts_of(&sweep, outer, inner)))
            *best = fmin(*best, cost_of(outer, inner));
    }
    assert_int_equal(search_cheapest(&search, margin ? (double)margin : NAN, &winner), 0);
    assert_true(sweep.probed < LINES * WIDTH / 4);
    return winner ? winner->cost.value : INFINITY;
}

TEST(the_search_finds_the_cheapest_on_a_straight_or_ragged_edge)
{
    for (uint32_t i = 0; i < 40; i++) {
        double best,
            found = searched((struct predictor_model){29 + 5 * i, 32, {1, 1, 1, 1, 1}, 8, 0.3, i},
                             i % 2, i % 3 ? 0 : 20, &best);
        assert_near(found, best);
    }
}

TEST(no_winner_is_named_without_an_effect_or_a_probe)
{
    double best;

    assert_true(isinf(
        searched((struct predictor_model){3000, 32, {1, 1, 1, 1, 1}, 8, 0.3, 1}, 0, 0, &best)));
    assert_true(
        isinf(searched((struct predictor_model){64, 32, {1, 1, 1, 1, 1}, 0.5, 1, 1}, 0, 0, &best)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_found_to_within_two),
        cmocka_unit_test(margins_count_what_the_cpu_records),
        cmocka_unit_test(the_search_finds_the_cheapest_on_a_straight_or_ragged_edge),
        cmocka_unit_test(no_winner_is_named_without_an_effect_or_a_probe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
