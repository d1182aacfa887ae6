/* Shares the time among sources, runs their launches, and deals with those that fail. */
#include "bench/engine/launches.h"

#include <math.h>

#include "bench/engine/progress.h"
#include "bench/figures/precision.h"
#include "bench/figures/states.h"
#include "bench/figures/summarise.h"
#include "lib/base/child.h"
#include "lib/method/random.h"

/* While the core is busy, shorter launches would spend the budget on making and destroying VMs. */
#define LAUNCH_SECONDS 0.05
/* When the core is seldom alone, each quiet spell is spread over more launches, down to this. */
#define LEAST_QUIET_SHARE 0.25
enum { LEAST_SECONDS = 3, PRECISION_SECONDS = 60, QUIET_WAIT_SECONDS = 6, MOST_LOST_IN_A_ROW = 3 };
enum { MOST_BUSY_LAUNCHES = 60, MOST_QUIET_LAUNCHES = 120 };

struct runner {
    struct session *session;
    struct source *sources;
    size_t count;
    struct budget budget;
    uint64_t random;
    double spent;
    double overhead; /* of the last launch, outside its rounds */
    double began;
    uint64_t blocks, quiet_blocks;
    int cpu;
    cpu_set_t used;
    struct precision_rule rule;
    bool precise;
    bool is_waiting; /* for the core to be alone */
};

struct budget default_budget(const struct session *session, size_t exits)
{
    double one_each = (double)(session->plan.treatment_count * exits);
    double seconds = fmin(fmax(one_each, LEAST_SECONDS), MOST_SECONDS);
    if (session->request->precision.given)
        seconds = PRECISION_SECONDS;
    if (session->request->seconds > 0)
        seconds = session->request->seconds;
    const struct request *request = session->request;
    bool may_wait = !request->seconds && !request->launches && !request->precision.given;
    return (struct budget){.seconds = seconds,
                           .quiet_wait = may_wait ? QUIET_WAIT_SECONDS : 0,
                           .covers_start_up = true};
}

void choose_launches(const struct session *session, struct source *source, double seconds)
{
    const struct request *request = session->request;
    double while_busy = fmin(fmax(seconds / LAUNCH_SECONDS, ENOUGH_LAUNCHES), MOST_BUSY_LAUNCHES);
    source->launches = request->launches ? request->launches : ENOUGH_LAUNCHES;
    if (request->launches && !request->precision.given)
        return;
    source->most_launches = (uint64_t)fmin(while_busy * 3, MOST_QUIET_LAUNCHES);
    source->longest_launch = seconds / while_busy;
    if (!request->precision.given)
        return;
    source->most_launches = MAX_LAUNCHES;
    source->longest_launch =
        fmin(source->longest_launch, fmax(LAUNCH_SECONDS, 2 * seconds / MAX_LAUNCHES));
}

void launch_begin(struct launch *launch, struct schedule *schedule, uint32_t traits)
{
    schedule_open(schedule, launch->in_play, launch->session->plan.treatment_count, traits,
                  launch->seed);
    launch->started = seconds_now();
}

void launch_saw(struct launch *launch, enum core_state state)
{
    launch->blocks++;
    if (state == STATE_ALONE)
        launch->quiet_blocks++;
    if (state == STATE_SHARED)
        launch->busy_blocks++;
}

/* A busy core is waited out by running on, which gives the shared figure and misses no quiet. */
bool launch_goes_on(struct launch *launch, struct block_plan block_plan)
{
    launch->running = NO_TREATMENT;
    if (!block_plan.may_stop)
        return true;
    launch->finished = seconds_now();
    double spent = launch->finished - launch->started;
    double quiet = spent * (double)launch->quiet_blocks / (double)MOST(launch->blocks, 1);
    uint64_t quiet_rounds = block_plan.round * launch->quiet_blocks / MOST(launch->blocks, 1);
    if (launch->quiet_seconds > 0 && quiet >= launch->quiet_seconds &&
        quiet_rounds >= 3 * LEAST_ROUNDS_OF_A_STATE)
        return false;
    return spent < launch->seconds;
}

struct child_arguments {
    struct source *source;
    struct launch *launch;
};

static int launch_job(void *argument, struct error *error)
{
    const struct child_arguments *child_arguments = argument;
    return child_arguments->source->launch(child_arguments->source, child_arguments->launch, error);
}

static struct launch *launch_new(const struct session *session)
{
    struct launch *launch = shared_allocate(sizeof(*launch));
    launch->session = session;
    launch->cpu = session->env.host.number;
    launch->running = NO_TREATMENT;
    return launch;
}

static int launch_once(struct source *source, struct launch *launch, enum child_fate *fate,
                       struct error *error)
{
    struct child_arguments child_arguments = {source, launch};
    struct child child = {.what = source->what,
                          .job = launch_job,
                          .argument = &child_arguments,
                          .timeout = source->timeout};
    int status = source->what ? child_run(&child, error) : launch_job(&child_arguments, error);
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
    /* A launch that is cut short by the end of the budget would be the noisiest of all. */
    double left = seconds_left(runner);
    uint64_t most =
        runner->is_waiting && source->most_launches ? MAX_LAUNCHES : source->most_launches;
    return used < most && left > source->longest_launch / 2 && !runner->precise ? 1 : 0;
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
    if (source->most_launches)
        share = fmin(share, source->longest_launch);
    return runner->budget.covers_start_up ? fmax(share - runner->overhead, share / 2) : share;
}

static double quiet_seconds_for(const struct runner *runner, const struct source *source)
{
    double share = (double)runner->quiet_blocks / (double)MOST(runner->blocks, 1);
    if (!source->most_launches)
        return 0;
    double if_all_quiet = runner->budget.seconds / (double)(source->most_launches * runner->count);
    return if_all_quiet * fmax(share, LEAST_QUIET_SHARE);
}

/* Another core of the same type may be quiet while this one is not. */
static void follow_quiet(struct runner *runner, const struct launch *launch)
{
    runner->blocks += launch->blocks;
    runner->quiet_blocks += launch->quiet_blocks;
    CPU_SET((size_t)launch->cpu, &runner->used);
    if (runner->session->request->cpu < 0 && launch->busy_blocks > launch->blocks * 9 / 10)
        runner->cpu = cpu_alternative(&runner->session->env.host, runner->cpu);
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
                           intern("it passed its trial, and while it ran later, %s", failure));
        }
        return true;
    }
    return false;
}

static void note_loss(const struct runner *runner, struct source *source, const char *failure)
{
    source->lost++;
    source->lost_in_a_row++;
    source->last_failure = intern("%s", failure);
    if (source->lost_in_a_row == MOST_LOST_IN_A_ROW || source->lost > source->launches ||
        source->done + launches_left(runner, source) < 2)
        source->over = true;
}

static int finish_launch(struct runner *runner, struct source *source, const struct launch *launch,
                         int status, const struct error *error)
{
    EACH(subject, source->subjects) {
        if (status == STATUS_OK)
            subject_collect(subject);
        else
            subject_clear(subject);
        if (status == STATUS_UNAVAILABLE)
            subject_set_status(subject, ROW_UNAVAILABLE, error->text, source->named);
    }
    if (status == STATUS_OK) {
        source->done++;
        source->lost_in_a_row = 0;
    } else if (status == STATUS_UNAVAILABLE) {
        source->over = true;
        source->last_failure = intern("%s", error->text);
    } else if (status == STATUS_FAILED && !blame_sequence(source, launch, error->text)) {
        note_loss(runner, source, error->text);
    }
    return status == STATUS_FAILED || status == STATUS_UNAVAILABLE ? STATUS_OK : status;
}

static bool mark_treatments(const struct source *source, struct launch *launch)
{
    /* A source that has no subjects, or finds them as it goes, chooses its own treatments. */
    bool any = !source->what || !source->subjects.count;
    EACH(subject, source->subjects) {
        any |= subject_mark_treatments(subject, launch->in_play);
    }
    return any;
}

static int run_launch(struct runner *runner, struct source *source, struct error *error)
{
    struct launch *launch = launch_new(runner->session);
    enum child_fate fate;
    int status = STATUS_OK;
    source->over = !mark_treatments(source, launch);
    if (!source->over) {
        double start = seconds_now();
        launch->number = source->done;
        launch->seed = random_next(&runner->random);
        launch->seconds = seconds_for(runner, source);
        launch->quiet_seconds = quiet_seconds_for(runner, source);
        launch->cpu = runner->cpu;
        status = launch_once(source, launch, &fate, error);
        follow_quiet(runner, launch);
        double whole = seconds_now() - start,
               in_rounds = fmax(launch->finished - launch->started, 0);
        /* A slow source's least rounds can overrun its share, which must not starve the others. */
        runner->spent += runner->budget.covers_start_up ? whole : fmin(in_rounds, launch->seconds);
        runner->overhead = status ? 0 : whole - in_rounds;
        status = finish_launch(runner, source, launch, status, error);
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
    method->seed = (double)runner->session->request->seed;
    method->seconds = runner->budget.seconds;
    if (runner->budget.quiet_wait > 0)
        method->waited_seconds = fmax(floor(runner->spent - runner->budget.seconds), 0);
    if (runner->is_waiting)
        result_warn(result, "exitbench waited the full %.0f seconds more for the core to be alone.",
                    runner->budget.quiet_wait);
    method->launches = (double)fewest;
    method->lost_launches = (double)lost;
    method->block_exits = BLOCK_EXITS;
    method->block_warm_up = BLOCK_WARM_UP;
    method->interval_basis = intern("%lu%s launches", fewest, fewest < most ? " or more" : "");
    for (size_t cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&runner->used) > 1; cpu++)
        if (CPU_ISSET(cpu, &runner->used))
            PUSH(result->cpus, (double)cpu);
}

static void show_progress(const struct runner *runner, const struct source *source, double whole)
{
    double elapsed = seconds_now() - runner->began;
    double fraction = 1 - weight_left(runner) / whole;
    if (source->most_launches)
        fraction = fmax(runner->spent / runner->budget.seconds, runner->rule.progress);
    fraction = fmin(fraction, 1);
    progress_show(source->label, fraction, fraction > 0 ? elapsed / fraction - elapsed : 0);
}

int launches_run(struct session *session, struct source *sources, size_t count,
                 struct budget budget, struct error *error)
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
        status = run_launch(&runner, source, error);
        runner.is_waiting = budget.quiet_wait > 0 && lacks_quiet(session->result);
        if (request->precision.given)
            runner.precise = precision_reached(&runner.rule, session->result);
    }
    progress_clear();
    describe_method(&runner);
    return status;
}
