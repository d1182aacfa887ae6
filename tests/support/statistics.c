/* Answers one request a line, such as ["rank", [1, 2], [3, 4]], for SciPy to check. */
#include <stdio.h>

#include "bench/measure/figures/figures.h"
#include "bench/measure/run.h"
#include "bench/result/json.h"
#include "tests/support/levels.h"
#include "tests/support/made_up_session.h"

static struct series numbers(const json_t *array)
{
    struct series values = {0};
    FOR_EACH(item, array) {
        PUSH(values, json_number_value(item));
    }
    return values;
}

/* A launch is rounds of [control, mitigation] levels, each perhaps followed by a core state. */
static int replay_launch(struct source *source, struct launch *launch)
{
    FOR_EACH(round, json_array_get(source->self, launch->number)) {
        add_round(&source->subjects.items[0]->launch_data->ledger,
                  json_number_value(json_array_get(round, 0)),
                  json_number_value(json_array_get(round, 1)),
                  (enum core_state)json_number_value(json_array_get(round, 2)));
    }
    return STATUS_OK;
}

/* Through the very runner, ledger and summary that a run uses. */
static struct interval whole_method(json_t *launches)
{
    struct request request = {0};
    struct session *session = made_up_session(&request, 1);
    struct source source = {.launch = replay_launch,
                            .self = launches,
                            .weight = 1,
                            .launches = json_array_size(launches)};
    PUSH(source.subjects, subject_open(session, (struct subject_spec){.exit = "x", .channels = 1}));
    run_conclude(session, launches_run(session, &source, 1, (struct budget){0}));
    struct interval cost = session->result->rows.items[1]->figures[COST];
    end_session(session);
    return cost;
}

static struct interval interval_for(const char *kind, struct series a, struct series b)
{
    if (same_text(kind, "trimmed"))
        return trimmed_interval(a.items, a.count);
    if (same_text(kind, "launches"))
        return centre_interval(launch_centre(a.items, a.count));
    if (same_text(kind, "welch"))
        return difference_interval(mean_centre(a.items, a.count), mean_centre(b.items, b.count),
                                   INTERVAL_LEVEL);
    if (same_text(kind, "yuen"))
        return difference_interval(trimmed_centre(a.items, a.count),
                                   trimmed_centre(b.items, b.count), INTERVAL_LEVEL);
    if (same_text(kind, "student") && a.count == 3)
        return student_interval(a.items[0], a.items[1], a.items[2]);
    if (same_text(kind, "implied") && a.count == 3)
        return (struct interval){
            .p = normal_p((struct interval){a.items[0], a.items[1], a.items[2], NAN})};
    return rank_interval(a.items, a.count, b.items, b.count, INTERVAL_LEVEL);
}

static void answer(const json_t *request)
{
    const char *kind = as_text(json_array_get(request, 0));
    json_t *first = json_array_get(request, 1);
    struct series a = numbers(first), b = numbers(json_array_get(request, 2));
    if (same_text(kind, "steps")) {
        SCOPED(steps) steps = find_steps(a.items, a.count);
        EACH(step, steps) {
            printf("%zu ", step);
        }
    } else {
        struct interval r =
            same_text(kind, "method") ? whole_method(first) : interval_for(kind, a, b);
        printf("%.17g %.17g %.17g %.17g", r.value, r.low, r.high, r.p);
    }
    puts("");
}

int main(void)
{
    for (;;) {
        json_t *request = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL);
        if (!request)
            return 0;
        answer(request);
        json_decref(request);
    }
}
