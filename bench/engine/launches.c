/* Runs launches. */
#include "bench/engine/launches.h"

#include <math.h>
#include <stdlib.h>

#include "bench/analysis/summarise.h"
#include "bench/engine/progress.h"
#include "guest/shared/random.h"
#include "host-vmm/base/child.h"

/* Shorter launches would spend most of the budget making and destroying VMs. */
#define LAUNCH_SECONDS 0.05
enum { LEAST_SECONDS = 3, MOST_SECONDS = 20, MOST_DEFAULT_LAUNCHES = 60, MOST_LOST_IN_A_ROW = 3 };

struct runner {
    struct session *session;
    struct source *sources;
    size_t count;
    struct budget budget;
    uint64_t random;
    double spent;
    double overhead; /* of the last launch, outside its rounds */
};

struct budget default_budget(const struct session *session, size_t exits)
{
    double one_each = (double)(session->plan.cell_count * exits);
    double seconds = session->request->seconds;
    return (struct budget){
        seconds > 0 ? seconds : fmin(fmax(one_each, LEAST_SECONDS), MOST_SECONDS), true};
}

uint64_t default_launches(const struct session *session, double seconds_each)
{
    if (session->request->launches)
        return session->request->launches;
    return (uint64_t)fmin(fmax(seconds_each / LAUNCH_SECONDS, ENOUGH_LAUNCHES),
                          MOST_DEFAULT_LAUNCHES);
}

void launch_begin(struct launch *launch, struct schedule *schedule, bool has_direct)
{
    schedule_open(schedule, launch->in_play, launch->session->plan.cell_count, has_direct,
                  launch->seed);
    launch->started = seconds_now();
}

bool launch_goes_on(struct launch *launch, struct turn turn)
{
    launch->running = NO_CELL;
    if (!turn.may_stop)
        return true;
    launch->finished = seconds_now();
    return launch->finished - launch->started < launch->seconds;
}

struct errand {
    struct source *source;
    struct launch *launch;
};

static int launch_job(void *argument, struct error *error)
{
    const struct errand *errand = argument;
    return errand->source->launch(errand->source, errand->launch, error);
}

static struct launch *launch_new(const struct session *session)
{
    struct launch *launch = shared_allocate(sizeof(*launch));
    launch->session = session;
    launch->cpu = session->setting.host.number;
    launch->running = NO_CELL;
    return launch;
}

static int launch_once(struct source *source, struct launch *launch, enum child_fate *fate,
                       struct error *error)
{
    struct errand errand = {source, launch};
    struct child child = {
        .what = source->what, .job = launch_job, .argument = &errand, .patience = source->patience};
    int status = source->what ? child_run(&child, error) : launch_job(&errand, error);
    *fate = child.fate;
    return status;
}

int launch_try(const struct session *session, struct source *source, struct error *error)
{
    struct launch *launch = launch_new(session);
    enum child_fate fate;
    launch->in_play[0] = true;
    int status = launch_once(source, launch, &fate, error);
    shared_free(launch, sizeof(*launch));
    if (status == STATUS_FAILED && fate == CHILD_RETURNED)
        return FAIL(error, STATUS_UNAVAILABLE, "in a trial, %s", error->text);
    return status;
}

/* A number that the user gave is a number of attempts. Otherwise a lost launch is made up for. */
static uint64_t launches_left(const struct runner *runner, const struct source *source)
{
    uint64_t used = source->done + (runner->session->request->launches ? source->lost : 0);
    return source->over ? 0 : source->launches - LEAST(used, source->launches);
}

static double weight_left(const struct runner *runner)
{
    double sum = 0;
    for (const struct source *s = runner->sources; s < runner->sources + runner->count; s++)
        sum += s->weight * (double)launches_left(runner, s) / (double)s->launches;
    return sum;
}

static double seconds_for(const struct runner *runner, const struct source *source)
{
    double part = source->weight / (double)source->launches / weight_left(runner);
    double share = (runner->budget.seconds - runner->spent) * part;
    return runner->budget.covers_start_up ? fmax(share - runner->overhead, share / 2) : share;
}

/* A user's sequence can pass its trial and fail later. Then it goes, and the rest carry on. */
static bool blame_sequence(const struct source *source, const struct launch *launch,
                           const char *failure)
{
    const struct plan *plan = &launch->session->plan;
    for (size_t i = 0; i < plan->count; i++) {
        const struct plan_entry *entry = &plan->entries[i];
        if (!entry->mitigation.from_file || entry->mitigation.reason ||
            entry->pair.cell != launch->running)
            continue;
        EACH(subject, source->subjects) {
            row_withdraw(subject->rows[i], ROW_FAILED,
                         keep("it passed its trial, and while it ran later, %s", failure));
        }
        return true;
    }
    return false;
}

static void note_loss(const struct runner *runner, struct source *source, const char *failure)
{
    source->lost++;
    source->lost_in_a_row++;
    source->last_failure = keep("%s", failure);
    if (source->lost_in_a_row == MOST_LOST_IN_A_ROW || source->lost > source->launches ||
        source->done + launches_left(runner, source) < 2)
        source->over = true;
}

static int settle(struct runner *runner, struct source *source, const struct launch *launch,
                  int status, const struct error *error)
{
    EACH(subject, source->subjects) {
        if (status == STATUS_OK)
            subject_harvest(subject);
        else
            subject_clear(subject);
        if (status == STATUS_UNAVAILABLE)
            subject_withdraw(subject, ROW_UNAVAILABLE, error->text, source->named);
    }
    if (status == STATUS_OK) {
        source->done++;
        source->lost_in_a_row = 0;
    } else if (status == STATUS_UNAVAILABLE) {
        source->over = true;
        source->last_failure = keep("%s", error->text);
    } else if (status == STATUS_FAILED && !blame_sequence(source, launch, error->text)) {
        note_loss(runner, source, error->text);
    }
    return status == STATUS_FAILED || status == STATUS_UNAVAILABLE ? STATUS_OK : status;
}

static bool mark_cells(const struct source *source, struct launch *launch)
{
    /* A source that has no subjects, or finds them as it goes, chooses its own cells. */
    bool any = !source->what || !source->subjects.count;
    EACH(subject, source->subjects) {
        any |= subject_mark_cells(subject, launch->in_play);
    }
    return any;
}

static int take_turn(struct runner *runner, struct source *source, struct error *error)
{
    struct launch *launch = launch_new(runner->session);
    enum child_fate fate;
    int status = STATUS_OK;
    source->over = !mark_cells(source, launch);
    if (!source->over) {
        double start = seconds_now();
        launch->number = source->done;
        launch->seed = random_next(&runner->random);
        launch->seconds = seconds_for(runner, source);
        status = launch_once(source, launch, &fate, error);
        double whole = seconds_now() - start,
               in_rounds = fmax(launch->finished - launch->started, 0);
        runner->spent += runner->budget.covers_start_up ? whole : in_rounds;
        runner->overhead = status ? 0 : whole - in_rounds;
        status = settle(runner, source, launch, status, error);
    }
    shared_free(launch, sizeof(*launch));
    return status;
}

static void report_losses(struct result *result, const struct source *source)
{
    /* With most of them gone, the rest may be the unusual ones. */
    if (source->done >= 2 && source->done >= source->lost) {
        result_warn(result, "%lu launches of %s were lost and left out. The last: %s.",
                    source->lost, source->label, source->last_failure);
        return;
    }
    EACH(subject, source->subjects) {
        subject_withdraw(subject, ROW_FAILED, source->last_failure, false);
    }
}

static void describe_method(const struct runner *runner)
{
    struct result *result = runner->session->result;
    struct method *method = &result->method;
    uint64_t fewest = UINT64_MAX, most = 0, lost = 0;
    for (const struct source *s = runner->sources; s < runner->sources + runner->count; s++) {
        fewest = s->done ? LEAST(fewest, s->done) : fewest;
        most = MOST(most, s->done);
        lost += s->lost;
        if (s->lost)
            report_losses(result, s);
    }
    fewest = LEAST(fewest, most);
    method->seed = (double)runner->session->request->seed;
    method->seconds = runner->budget.seconds;
    method->launches = (double)fewest;
    method->lost_launches = (double)lost;
    method->block_exits = BLOCK_EXITS;
    method->block_warm_up = BLOCK_WARM_UP;
    method->interval_basis = keep("%lu%s launches", fewest, fewest < most ? " or more" : "");
}

int launches_run(struct session *session, struct source *sources, size_t count,
                 struct budget budget, struct error *error)
{
    struct runner runner = {session, sources, count, budget, session->request->seed, 0, 0};
    double whole = weight_left(&runner);
    int status = STATUS_OK;
    for (size_t n = 0; !status && weight_left(&runner) > 0; n++) {
        struct source *source = &sources[n % count];
        if (!launches_left(&runner, source))
            continue;
        if (source->what)
            progress_show(source->label, 1 - weight_left(&runner) / whole);
        status = take_turn(&runner, source, error);
    }
    progress_clear();
    describe_method(&runner);
    return status;
}
