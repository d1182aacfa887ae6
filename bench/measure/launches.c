/* Shares the time among sources, runs their launches, and deals with those that fail. */
#include "bench/measure/launches.h"

#include "bench/cli/progress.h"
#include "bench/measure/figures/figures.h"
#include "lib/method/estimate.h"
#include "lib/method/random.h"

enum { LEAST_SECONDS = 3, PRECISION_SECONDS = 60, QUIET_WAIT_SECONDS = 45, MOST_LOST_IN_A_ROW = 3 };
/* The time is cut into at most so many launches. More would only make results large. */
enum { PLANNED_LAUNCHES = 120 };

struct runner {
    struct session *session;
    struct source *sources;
    size_t count;
    struct budget budget;
    uint64_t random;
    double spent;
    double overhead; /* of the last launch, outside its rounds */
    double began;
    int cpu;
    cpu_set_t used;
    struct precision_rule rule;
    bool precise;
    bool is_waiting; /* for the core to be alone */
    struct sibling_check sibling;
};

struct budget divide_time(const struct session *session, struct source *sources, size_t count,
                          size_t working)
{
    const struct request *request = session->request;
    double seconds = 0;

    for (size_t i = 1; i < session->plan.count; i++) {
        const struct mitigation *mitigation = &session->plan.entries[i].mitigation;
        /* In a VM, a barrier's cost moves between levels every few seconds. */
        if (!mitigation->reason)
            seconds +=
                mitigation->flags & SEQUENCE_GATED ? MOST_SECONDS : LEAST_SECONDS * (double)working;
    }
    seconds = fmin(fmax(seconds, LEAST_SECONDS), MOST_SECONDS);
    if (request->precision.given)
        seconds = PRECISION_SECONDS;
    if (request->seconds > 0)
        seconds = request->seconds;
    double share = seconds / (double)working;
    for (struct source *source = sources; source < sources + count; source++) {
        source->launches = request->launches ? request->launches : ENOUGH_LAUNCHES;
        if (request->precision.given)
            source->launch_seconds = 2 * share / MAX_LAUNCHES;
        else if (!request->launches)
            source->launch_seconds = share / PLANNED_LAUNCHES;
    }
    bool is_open = request->seconds == 0 && !request->launches && !request->precision.given;
    bool may_wait = is_open || request->waits_for_quiet;
    return (struct budget){.seconds = seconds,
                           .quiet_wait = may_wait ? QUIET_WAIT_SECONDS : 0,
                           .covers_start_up = true};
}

struct schedule launch_begin(struct launch *launch, uint32_t rounds, bool has_direct)
{
    const struct session *session = launch->session;

    launch->started = seconds_now();
    /* An emulator is slow, and shows only that the code runs. */
    return (struct schedule){.pairs = launch->pairs,
                             .pair_count = session->plan.count,
                             .rounds =
                                 session->env.host.emulated ? LEAST(rounds, LEAST_ROUNDS) : rounds,
                             .has_direct = has_direct,
                             .random = launch->seed};
}

/* A launch goes on while the core is busy, so that it gives the figure for a shared core. */
bool launch_goes_on(struct launch *launch, struct block_plan block_plan)
{
    launch->running = NO_TREATMENT;
    if (!block_plan.may_stop)
        return true;
    launch->finished = seconds_now();
    return launch->finished - launch->started < launch->seconds;
}

static int launch_job(void *argument)
{
    struct launch *launch = argument;
    return launch->source->launch(launch->source, launch);
}

static struct launch *launch_new(const struct session *session, struct source *source)
{
    struct launch *launch = shared_allocate(sizeof(*launch));
    launch->session = session;
    launch->source = source;
    launch->cpu = session->env.host.number;
    launch->running = NO_TREATMENT;
    /* The baseline is the first pair, and the only one that is known to run. */
    for (size_t i = 1; i < COUNT(launch->pairs); i++)
        launch->pairs[i].treatment = NO_TREATMENT;
    return launch;
}

static int launch_once(struct launch *launch)
{
    const struct source *source = launch->source;
    struct child child = {
        .what = source->what, .job = launch_job, .argument = launch, .timeout = source->timeout};
    int status = source->what ? child_run(&child) : launch_job(launch);

    if (launch->is_trial && status == STATUS_FAILED && child.fate == CHILD_RETURNED)
        return UNAVAILABLE("in a trial, %s", error_text());
    return status;
}

int launch_try(const struct session *session, struct source *source)
{
    struct launch *launch = launch_new(session, source);
    launch->is_trial = true;
    int status = launch_once(launch);
    shared_free(launch, sizeof(*launch));
    return status;
}

static double seconds_left(const struct runner *runner)
{
    return runner->budget.seconds + (runner->is_waiting ? runner->budget.quiet_wait : 0) -
           runner->spent;
}

/* A number that the user gave is a number of attempts. Otherwise a lost launch is made up for. */
static uint64_t launches_left(const struct runner *runner, const struct source *source)
{
    uint64_t used = source->done + (runner->session->request->launches ? source->lost : 0);
    if (source->over)
        return 0;
    if (used < source->launches)
        return source->launches - used;
    bool goes_on = source->launch_seconds > 0 && seconds_left(runner) > 0 && !runner->precise;
    return goes_on && used < MAX_LAUNCHES ? 1 : 0;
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
    double share = seconds_left(runner) * part;
    if (source->launch_seconds > 0)
        share = source->launch_seconds;
    /* The launches that are left must last for the whole wait. */
    if (runner->spent > runner->budget.seconds && runner->is_waiting)
        share = fmax(share, seconds_left(runner) / (double)(MAX_LAUNCHES - source->done));
    return runner->budget.covers_start_up ? fmax(share - runner->overhead, share / 2) : share;
}

/* A user's sequence can pass its trial and fail later. Then it goes, and the rest carry on. */
static bool blame_sequence(const struct source *source, const struct launch *launch,
                           const char *failure)
{
    const struct plan *plan = &launch->session->plan;
    for (size_t i = 0; i < plan->count; i++) {
        const struct plan_entry *entry = &plan->entries[i];
        if (!entry->mitigation.is_users_own || entry->mitigation.reason ||
            entry->pair.treatment != launch->running)
            continue;
        EACH(subject, source->subjects) {
            row_set_status(subject->rows[i], ROW_FAILED,
                           textf("it passed its trial, and while it ran later, %s", failure));
        }
        return true;
    }
    return false;
}

static int finish_launch(struct runner *runner, struct source *source, const struct launch *launch,
                         int status)
{
    EACH(subject, source->subjects) {
        if (status == STATUS_OK)
            subject_collect(subject);
        else
            subject_clear(subject);
        if (status == STATUS_UNAVAILABLE)
            subject_set_status(subject, ROW_UNAVAILABLE, error_text(), source->named);
    }
    if (status == STATUS_OK) {
        source->done++;
        source->lost_in_a_row = 0;
    } else if (status == STATUS_UNAVAILABLE) {
        source->over = true;
        source->last_failure = error_text();
    } else if (status == STATUS_FAILED && !blame_sequence(source, launch, error_text())) {
        source->lost++;
        source->lost_in_a_row++;
        source->last_failure = error_text();
        if (source->lost_in_a_row == MOST_LOST_IN_A_ROW || source->lost > source->launches ||
            source->done + launches_left(runner, source) < 2)
            source->over = true;
    }
    return status == STATUS_FAILED || status == STATUS_UNAVAILABLE ? STATUS_OK : status;
}

static int run_launch(struct runner *runner, struct launch *launch)
{
    const struct host *host = &runner->session->env.host;
    struct source *source = launch->source;

    /* A source that has no subjects, or finds them as it goes, chooses its own pairs. */
    if (source->what && source->subjects.count)
        source->over = !subject_choose_pairs(source->subjects.items[0], launch->pairs);
    if (source->over)
        return STATUS_OK;
    double start = seconds_now();
    launch->number = source->done;
    launch->seed = random_next(&runner->random);
    launch->seconds = seconds_for(runner, source);
    launch->cpu = runner->cpu;
    sibling_begin(&runner->sibling, host, launch->cpu);
    int status = launch_once(launch);
    sibling_end(&runner->sibling, launch->blocks, launch->busy_blocks);
    CPU_SET((size_t)launch->cpu, &runner->used);
    /* Another core of the same type may be quiet while this one is not. */
    if (runner->session->request->cpu < 0 && launch->busy_blocks > launch->blocks * 9 / 10)
        runner->cpu = cpu_alternative(host, runner->cpu);

    double whole = seconds_now() - start;
    double in_rounds = fmax(launch->finished - launch->started, 0);
    /* A slow source's least rounds can overrun its share, which must not starve the others. */
    runner->spent += runner->budget.covers_start_up ? whole : fmin(in_rounds, launch->seconds);
    runner->overhead = status ? 0 : whole - in_rounds;
    return finish_launch(runner, source, launch, status);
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
        subject_set_status(subject, ROW_FAILED, source->last_failure, false);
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
    method->seed = (int64_t)runner->session->request->seed;
    method->seconds = runner->budget.seconds;
    if (runner->budget.quiet_wait > 0)
        method->waited_seconds = fmax(floor(runner->spent - runner->budget.seconds), 0);
    method->launches = (int64_t)fewest;
    method->lost_launches = (int64_t)lost;
    method->batches = BATCHES;
    method->block_exits = BLOCK_EXITS;
    method->block_warm_up = BLOCK_WARM_UP;
    method->interval_basis = textf("%lu%s launches", fewest, fewest < most ? " or more" : "");
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&runner->used) > 1; cpu++)
        if (CPU_ISSET(cpu, &runner->used))
            PUSH(result->cpus, (double)cpu);
}

static void show_progress(const struct runner *runner, const struct source *source, double whole)
{
    double elapsed = seconds_now() - runner->began;
    double fraction = 1 - weight_left(runner) / whole;
    if (source->launch_seconds > 0)
        fraction = fmax(runner->spent / runner->budget.seconds, runner->rule.progress);
    fraction = fmin(fraction, 1);
    if (runner->spent > runner->budget.seconds && runner->is_waiting)
        progress_show("waiting for a quiet core", 1 - seconds_left(runner) / QUIET_WAIT_SECONDS,
                      seconds_left(runner));
    else
        progress_show(source->label, fraction, fraction > 0 ? elapsed / fraction - elapsed : 0);
}

int launches_run(struct session *session, struct source *sources, size_t count,
                 struct budget budget)
{
    const struct request *request = session->request;
    struct runner runner = {
        .session = session,
        .sources = sources,
        .count = count,
        .budget = budget,
        .random = request->seed,
        .began = seconds_now(),
        .cpu = session->env.host.number,
        .rule = {.target = request->precision.value, .is_percent = request->precision.is_percent}};
    double whole = weight_left(&runner);
    int status = STATUS_OK;
    for (size_t next = 0; !status && weight_left(&runner) > 0;) {
        struct source *source = &sources[next % count];
        bool wanted = launches_left(&runner, source) > 0;
        if (!wanted || !budget.in_order)
            next++;
        if (!wanted)
            continue;
        if (source->what)
            show_progress(&runner, source, whole);
        struct launch *launch = launch_new(session, source);
        status = run_launch(&runner, launch);
        shared_free(launch, sizeof(*launch));
        session->result->method.spent_seconds = runner.spent;
        runner.is_waiting = budget.quiet_wait > 0 && lacks_quiet(session->result, budget.seconds) &&
                            !sibling_disagrees(&runner.sibling);
        if (request->precision.given)
            runner.precise = precision_reached(&runner.rule, session->result);
    }
    progress_clear();
    describe_method(&runner);
    if (sibling_disagrees(&runner.sibling))
        forget_states(session->result, &runner.sibling);
    return status;
}
