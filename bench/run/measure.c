/* The main job: launches for each exit, then one row for each exit and mitigation. */
#include <math.h>
#include <string.h>

#include "bench/analysis/summarise.h"
#include "bench/run/jobs.h"
#include "bench/run/launch.h"
#include "bench/run/progress.h"
#include "guest/shared/random.h"

/* Shorter launches would spend most of the budget making and destroying VMs. */
#define LAUNCH_SECONDS 0.05
enum { MOST_DEFAULT_LAUNCHES = 60 };

struct series {
    const struct abi_exit *exit;
    bool named;
    struct launch *launch; /* NULL once the exit has proved unavailable or failed */
    json_t *rows[MAX_MITIGATIONS + 1];
};

struct job {
    struct plan *plan;
    size_t count, working;
    struct series series[MAX_EXITS];
};

static void add_exit(struct job *job, const struct abi_exit *exit, bool named)
{
    size_t i = 0;
    while (i < job->count && job->series[i].exit != exit)
        i++;
    job->series[i].exit = exit;
    job->series[i].named |= named;
    job->count = MOST(job->count, i + 1);
}

static int choose_exits(struct job *job, struct error *error)
{
    const struct image *image = &job->plan->setting.image;
    const struct names *asked = &job->plan->request->exits;
    for (size_t i = 0; i < MOST(asked->count, 1); i++) {
        const char *name = asked->count ? asked->items[i] : "outl";
        const struct abi_exit *exit;
        if (strcmp(name, "all") != 0) {
            TRY(image_find_exit(image, name, &exit, error));
            add_exit(job, exit, true);
            continue;
        }
        for (exit = image->exits; exit < image->exits + image->exit_count; exit++)
            add_exit(job, exit, false);
    }
    return STATUS_OK;
}

static int open_series(struct job *job, struct series *series, struct error *error)
{
    const struct plan *plan = job->plan;
    int status = launch_probe(plan, series->exit, error);
    if (status && status != STATUS_UNAVAILABLE)
        return FAIL(error, status, "on exit %s, %s", series->exit->name, error->text);
    for (size_t i = 0; i < plan->count; i++) {
        json_t *row = series->rows[i] =
            row_open(job->plan->record, plan, &plan->entries[i], series->exit->name);
        if (status)
            row_subject_unavailable(row, error->text, series->named);
        else if (row_is_ok(row) && !cell_applies(plan, plan->entries[i].cell, series->exit))
            row_withdraw(row, "not-applicable",
                         series->exit->kind == EXIT_KIND_NONE
                             ? "the loop makes no exit, so only a sequence at --site=guest can run"
                             : "the exit stays in the kernel, so a mitigation in the VMM never "
                               "runs; try --site=guest");
    }
    if (status)
        return STATUS_OK;
    if (!exit_reaches_userspace(series->exit) && strcmp(plan->setting.host.backend, "pvm") == 0)
        record_warn(plan->record,
                    "Exits that stay in the kernel are timed by a loop that this KVM emulates, and "
                    "it is most of their round trip: see --exit=no-exit.");
    series->launch = shared_allocate(sizeof(struct launch));
    series->launch->plan = plan;
    series->launch->exit = series->exit;
    job->working++;
    return STATUS_OK;
}

static void end_series(struct series *series)
{
    if (series->launch)
        shared_free(series->launch, sizeof(struct launch));
    series->launch = NULL;
}

static void keep_launch(const struct plan *plan, struct series *series, const char *failure)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct mitigation *mitigation = &plan->entries[i].mitigation;
        json_t *row = series->rows[i];
        if (!row_is_ok(row))
            continue;
        if (failure) {
            row_withdraw(row, "failed", failure);
            continue;
        }
        row_add_launch(row, "cycles", series->launch->figures[i].cycles);
        row_add_launch(row, "cost", series->launch->figures[i].cost);
        if (mitigation->kind != MITIGATION_CONFIG) {
            row_add_launch(row, "direct", series->launch->figures[i].direct);
        } else if (mitigation->action.probe_code.size) {
            row_add_launch(row, "verw_saving", -series->launch->figures[i].direct);
            set_flag(row, "allow_unverified", plan->setting.unverified);
        }
    }
    if (failure)
        end_series(series);
}

/* Exits take turns, so that a slow spell on the machine does not fall on one of them alone. */
static int run_launches(struct job *job, double seconds, uint64_t launches, struct error *error)
{
    uint64_t random = job->plan->request->seed, total = launches * job->working, done = 0;
    double end = seconds_now() + seconds, teardown = 0;
    for (uint64_t n = 0; n < launches * job->count; n++) {
        struct series *series = &job->series[n % job->count];
        enum child_fate fate;
        if (!series->launch)
            continue;
        progress_show(series->exit->name, (double)done / (double)total);
        double now = seconds_now(), share = (end - now) / (double)(total - done++);
        series->launch->seed = random_next(&random);
        series->launch->deadline = now + fmax(share - teardown, share / 2);
        int status = launch_run(series->launch, &fate, error);
        if (status == STATUS_INTERRUPTED)
            return status;
        teardown = status ? 0 : seconds_now() - series->launch->finished;
        keep_launch(job->plan, series, status ? error->text : NULL);
    }
    return STATUS_OK;
}

static bool counts_agree(const struct tally *tally, const struct abi_exit *exit, struct error *why)
{
    uint64_t planned = tally->planned;
    if (tally->iterations != planned || tally->runs != planned ||
        tally->user_exits != (exit_reaches_userspace(exit) ? planned : 0))
        error_set(why,
                  "the counts disagree: %lu exits were planned, and there were %lu iterations, %lu "
                  "userspace exits and %lu mitigation runs",
                  planned, tally->iterations, tally->user_exits, tally->runs);
    else if (tally->kvm_exits && exit->kind != EXIT_KIND_NONE && tally->kvm_exits < planned)
        error_set(why, "the counts disagree: KVM saw %lu exits in %lu iterations", tally->kvm_exits,
                  planned);
    else
        return true;
    return false;
}

static void check_counts(const struct job *job, const struct series *series)
{
    for (size_t i = 0; series->launch && i < job->plan->count; i++) {
        const struct plan_entry *entry = &job->plan->entries[i];
        const struct tally *own = &series->launch->tallies[entry->cell],
                           *control = &series->launch->tallies[entry->control];
        struct error why;
        if (!row_is_ok(series->rows[i]))
            continue;
        row_set_tally(series->rows[i], own);
        if (!counts_agree(own, series->exit, &why) || !counts_agree(control, series->exit, &why))
            row_withdraw(series->rows[i], "failed", why.text);
        else if (job->plan->setting.site == SITE_GUEST &&
                 own->kvm_exits > control->kvm_exits + own->planned * 9 / 10)
            record_warn(job->plan->record,
                        "%s itself exits to KVM here, so its cost includes a VM exit.",
                        entry->mitigation.name);
    }
}

static int run_job(struct job *job, struct error *error)
{
    const struct request *request = job->plan->request;
    TRY(choose_exits(job, error));
    TRY(plan_resolve(job->plan, NULL, error));
    job->plan->record = describe_run("measure", job->plan);
    describe_guest(job->plan->record, &job->plan->setting);
    for (size_t i = 0; i < job->count; i++)
        TRY(open_series(job, &job->series[i], error));

    double exits = (double)MOST(job->working, 1);
    double seconds = request->seconds > 0
                         ? request->seconds
                         : fmin(fmax(3, (double)job->plan->cell_count * exits), 20);
    uint64_t launches =
        request->launches ? request->launches
                          : (uint64_t)fmin(fmax(seconds / exits / LAUNCH_SECONDS, ENOUGH_LAUNCHES),
                                           MOST_DEFAULT_LAUNCHES);
    describe_method(job->plan->record, job->plan, seconds, launches);
    TRY(run_launches(job, seconds, launches, error));
    for (size_t i = 0; i < job->count; i++)
        check_counts(job, &job->series[i]);
    return STATUS_OK;
}

int measure(struct plan *plan, struct error *error)
{
    struct job job = {.plan = plan};
    int status = run_job(&job, error);
    for (size_t i = 0; i < job.count; i++)
        end_series(&job.series[i]);
    return status ? status : plan_conclude(plan, error);
}
