/* The launch runner and wrap's collector, with no KVM. */
#include "tests/unit/unit.h"

#include <linux/kvm.h>

#include "bench/measure/run.h"
#include "bench/qemu/wrap/wrap.h"
#include "lib/base/child.h"
#include "tests/support/levels.h"
#include "tests/support/made_up_session.h"

/* Each letter is one launch: good, failing, with a miscount, or interrupted. */
static int scripted_launch(struct source *source, struct launch *launch)
{
    const char **script = source->self;
    struct ledger *ledger = &source->subjects.items[0]->launch_data->ledger;
    char step = **script;
    *script += step != '\0';
    struct block plain = made_up_block(0, 1000, STATE_ALL);
    plain.block_plan = (struct block_plan){.last = true};
    ledger_add(ledger, &plain);
    add_round(ledger, 1000, step == 'f' ? 9000 : 1020 + (double)(launch->number % 2), STATE_ALL);
    ledger_count(ledger, 1, (struct counts){.user_exits = 32, .runs = step == 'm' ? 31 : 32});
    if (step == 'f')
        return FAILED("it broke");
    return step == 'i' ? STATUS_INTERRUPTED : STATUS_OK;
}

static struct session *run_script(const char *script, uint64_t given_launches, int expected)
{
    static struct request request;
    request.launches = given_launches;
    struct session *session = made_up_session(&request, 1);
    struct source source = {
        .label = "x", .launch = scripted_launch, .self = &script, .weight = 1, .launches = 10};
    PUSH(source.subjects, subject_open(session, (struct subject_spec){.exit = "x", .channels = 1}));
    int status = launches_run(session, &source, 1, (struct budget){.seconds = 1});
    assert_int_equal(run_conclude(session, status), expected);
    return session;
}

TEST(a_lost_launch_is_counted_and_spares_the_others)
{
    for (uint64_t given = 0; given <= 10; given += 10) {
        struct session *session = run_script("ggfggf", given, STATUS_OK);
        const struct row *row = session->result->rows.items[1];
        size_t kept = given ? 8 : 10;
        assert_int_equal(session->result->method.lost_launches, 2);
        assert_int_equal(row->launches[COST].count, kept);
        assert_int_equal(row->counts.mitigation_runs, 32 * kept);
        assert_near(row->figures[COST].value, 20.5);
        assert_non_null(strstr(session->result->warnings.items[0], "it broke"));
        end_session(session);
    }
}

TEST(a_row_fails_if_most_launches_are_lost_or_one_miscounts)
{
    const char *const scripts[] = {"fff", "ggfff", "ggggm"};
    for (size_t i = 0; i < COUNT(scripts); i++) {
        struct session *session = run_script(scripts[i], 0, STATUS_FAILED);
        assert_int_equal(session->result->rows.items[1]->status, ROW_FAILED);
        assert_false(row_has(session->result->rows.items[1], COST));
        end_session(session);
    }
}

TEST(an_interrupted_run_keeps_what_it_has)
{
    struct session *session = run_script("ggggi", 0, STATUS_INTERRUPTED);
    assert_true(session->complete && session->result->partial);
    assert_int_equal(session->result->rows.items[1]->launches[COST].count, 4);
    end_session(session);
    session = run_script("gi", 0, STATUS_INTERRUPTED);
    assert_false(session->complete);
    end_session(session);
}

static struct subject *subject_by_reason(void *subjects, size_t reason)
{
    return ((struct subject **)subjects)[reason == KVM_EXIT_MMIO];
}

/* One exit in each block is MMIO, and one of those in eight is a hundred times as slow. */
static void write_events(struct preload_thread *thread, const struct pair *pairs, uint32_t blocks)
{
    struct schedule schedule = {.pairs = pairs, .pair_count = 2, .rounds = blocks, .random = 1};
    uint64_t now = 0;
    for (uint32_t block = 0; block < blocks; block++) {
        struct block_plan block_plan = schedule_next(&schedule);
        for (uint32_t position = 0; position < BLOCK_EXITS; position++) {
            bool rare = position == 9;
            thread->events[thread->head++] =
                (struct preload_event){.returned = now,
                                       .pair = 1,
                                       .treatment = (uint8_t)block_plan.treatment,
                                       .reason = rare ? KVM_EXIT_MMIO : KVM_EXIT_IO,
                                       .position = (uint8_t)position,
                                       .marks = block_plan.last ? MARK_LAST : 0};
            now += (rare ? 5000 : 1000) + 30 * block_plan.treatment;
            now += rare && block_plan.treatment && block_plan.round % 8 == 0 ? 500000 : 0;
        }
    }
}

static void collect(const struct pair *pairs, struct subject **subjects)
{
    struct preload preload = {.shared = shared_allocate(sizeof(struct preload_shared))};
    struct collector collector = {.session = subjects[0]->session,
                                  .pairs = pairs,
                                  .subject_of = subject_by_reason,
                                  .self = subjects};
    preload.shared->thread_count = 1;
    write_events(preload.shared->threads, pairs, 130);
    collector_drain(&collector, &preload);
    collector_clear(&collector);
    shared_free(preload.shared, sizeof(struct preload_shared));
}

TEST(a_rare_reason_gathers_enough_samples_for_a_trimmed_level)
{
    struct session *session = made_up_session(&(struct request){0}, 1);
    struct subject_spec spec = {.exit = "x", .channels = 1};
    struct subject *subjects[] = {subject_open(session, spec), subject_open(session, spec)};
    collect((struct pair[]){{NO_TREATMENT, 0, 0}, {1, 0, 0}}, subjects);
    assert_int_equal(ledger_rounds(&subjects[0]->launch_data->ledger, 1, STATE_ALL), 64);
    assert_int_equal(ledger_rounds(&subjects[1]->launch_data->ledger, 1, STATE_ALL), 4);
    assert_near(trip_figure(&subjects[1]->launch_data->ledger, 1, FORM_CHANGE, STATE_ALL), 30);
    assert_int_equal(subjects[1]->launch_data->ledger.counts[1].iterations, 65);
    end_session(session);
}

TEST(every_block_of_a_held_mitigation_counts)
{
    struct session *session = made_up_session(&(struct request){0}, 1);
    struct subject_spec spec = {
        .exit = "x", .channels = 1, .held = &session->plan.entries[1], .held_treatment = 1};
    struct subject *subjects[] = {subject_open(session, spec), subject_open(session, spec)};
    collect((struct pair[]){{NO_TREATMENT, 0, 0}, {1, NO_TREATMENT, 0}}, subjects);
    assert_int_equal(ledger_rounds(&subjects[0]->launch_data->ledger, 1, STATE_ALL), 129);
    assert_near(trip_figure(&subjects[0]->launch_data->ledger, 1, FORM_LEVEL, STATE_ALL), 1030);
    end_session(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lost_launch_is_counted_and_spares_the_others),
        cmocka_unit_test(a_row_fails_if_most_launches_are_lost_or_one_miscounts),
        cmocka_unit_test(an_interrupted_run_keeps_what_it_has),
        cmocka_unit_test(a_rare_reason_gathers_enough_samples_for_a_trimmed_level),
        cmocka_unit_test(every_block_of_a_held_mitigation_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
