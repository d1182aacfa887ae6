/* `wrap`: the main job's mitigations and method, inside a VMM that is not ours. */
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "bench/analysis/summarise.h"
#include "bench/run/jobs.h"
#include "bench/run/wrap/program.h"

enum { STRETCHES = 20 };

static const struct {
    const char *name;
    bool blocks; /* the VMM then waits, so the time to the next exit is not a cost */
} reasons[PRELOAD_REASONS] = {
    [KVM_EXIT_IO] = {"io", false},
    [KVM_EXIT_HYPERCALL] = {"hypercall", false},
    [KVM_EXIT_DEBUG] = {"debug", true},
    [KVM_EXIT_HLT] = {"hlt", true},
    [KVM_EXIT_MMIO] = {"mmio", false},
    [KVM_EXIT_IRQ_WINDOW_OPEN] = {"irq-window", false},
    [KVM_EXIT_SHUTDOWN] = {"shutdown", true},
    [KVM_EXIT_INTR] = {"interrupted", true},
    [KVM_EXIT_SET_TPR] = {"set-tpr", false},
    [KVM_EXIT_TPR_ACCESS] = {"tpr-access", false},
    [KVM_EXIT_INTERNAL_ERROR] = {"internal-error", true},
    [KVM_EXIT_SYSTEM_EVENT] = {"system-event", true},
    [KVM_EXIT_IOAPIC_EOI] = {"ioapic-eoi", false},
    [KVM_EXIT_HYPERV] = {"hyperv", false},
    [KVM_EXIT_X86_RDMSR] = {"rdmsr", false},
    [KVM_EXIT_X86_WRMSR] = {"wrmsr", false},
    [KVM_EXIT_AP_RESET_HOLD] = {"ap-reset-hold", true},
};

struct job {
    struct plan *plan;
    struct collector collector;
    const struct plan_entry *held;
    uint64_t launches, threads;
    double seconds;
    json_t *rows[PRELOAD_REASONS][MAX_MITIGATIONS + 1];
};

static json_t *row_of(struct job *job, size_t reason, size_t index)
{
    if (!job->rows[reason][index]) {
        json_t *name = reasons[reason].name ? json_string(reasons[reason].name)
                                            : new_text("reason-%zu", reason);
        json_t *row = job->rows[reason][index] =
            row_open(job->plan->record, job->plan, &job->plan->entries[index], as_text(name));
        json_decref(name);
        if (row_is_ok(row) && reasons[reason].blocks)
            row_withdraw(row, "not-applicable",
                         "the thread may sleep after this exit, so it is counted and not timed");
    }
    return job->rows[reason][index];
}

/* With one launch, stretches of it stand in for launches. */
static void add_figures(const struct job *job, json_t *row, const struct plan_entry *entry,
                        const struct rounds *rounds)
{
    size_t parts = job->launches > 1 ? 1 : LEAST(rounds[SPAN_TRIP].count, (size_t)STRETCHES);
    for (size_t part = 0; part < parts; part++) {
        row_add_launch(row, "cycles",
                       rounds_level(&rounds[SPAN_TRIP], entry->cell, NO_CELL, part, parts));
        row_add_launch(row, "vmm_cycles",
                       rounds_level(&rounds[SPAN_VMM], entry->cell, NO_CELL, part, parts));
        if (job->held)
            continue;
        row_add_launch(row, "cost",
                       rounds_level(&rounds[SPAN_TRIP], entry->cell, entry->control, part, parts));
        row_add_launch(
            row, "direct",
            rounds_level(&rounds[SPAN_DIRECT], entry->cell, entry->control, part, parts));
        row_add_launch(row, "vmm_cost",
                       rounds_level(&rounds[SPAN_VMM], entry->cell, entry->control, part, parts));
    }
}

static bool count_reason(struct job *job, const struct preload *preload, size_t reason)
{
    bool seen = false;
    for (size_t cell = 0; cell < job->plan->cell_count; cell++) {
        uint64_t exits, runs;
        preload_count(preload, reason, cell, &exits, &runs);
        if (!exits)
            continue;
        struct tally *tally = &collector_reason(&job->collector, reason)->tallies[cell];
        tally->iterations = tally->user_exits += exits;
        tally->runs += runs;
        seen = true;
    }
    return seen;
}

static void keep_launch(struct job *job, const struct preload *preload)
{
    job->threads += preload_threads(preload);
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++) {
        for (size_t i = 0, seen = count_reason(job, preload, reason); seen && i < job->plan->count;
             i++) {
            const struct plan_entry *entry = &job->plan->entries[i];
            json_t *row = !job->held || entry == job->held ? row_of(job, reason, i) : NULL;
            struct error why;
            if (row_is_ok(row) && (preload_check(preload, entry->cell, &why) ||
                                   preload_check(preload, entry->control, &why)))
                row_withdraw(row, "failed", why.text);
            if (row_is_ok(row))
                add_figures(job, row, entry, job->collector.reasons[reason]->rounds);
        }
    }
    collector_next_launch(&job->collector);
}

static void finish_row(const struct job *job, json_t *row, const struct plan_entry *entry,
                       const struct reason_data *data)
{
    const struct tally *tally = &data->tallies[entry->cell];
    double exits = 0;
    size_t figures;
    for (size_t cell = 0; cell < job->plan->cell_count; cell++)
        exits += (double)data->tallies[cell].user_exits;
    set_number(row, "exits_per_second", exits / job->seconds);
    if (!entry->mitigation.available)
        return;
    row_set_tally(row, tally);
    free(get_numbers(get(row, job->held ? "launches.cycles" : "launches.cost"), &figures));
    /* A thread that is killed may have run its last mitigation and not yet counted the exit. */
    if (tally->runs - tally->user_exits > job->threads)
        row_withdraw(row, "failed", "the counts of exits and of mitigation runs disagree");
    else if (row_is_ok(row) && figures < 2)
        row_withdraw(row, "not-applicable", "there were too few exits of this kind to time");
    else if (!row_is_ok(row))
        json_object_del(row, "distribution");
}

static void finish_record(struct job *job, uint64_t launches_done)
{
    describe_method(job->plan->record, job->plan, job->seconds, launches_done);
    set_count(get(job->plan->record, "method"), "vcpu_threads", job->threads);
    set_flag(get(job->plan->record, "method"), "hold", job->held);
    if (job->launches == 1)
        SET_TEXT(get(job->plan->record, "method"), "interval_basis",
                 "up to %d consecutive stretches of one launch. They share one code placement, so "
                 "another launch may fall outside; --launches=10 runs the command ten times",
                 STRETCHES);
    if (job->collector.other_core_type)
        record_warn(job->plan->record,
                    "%lu samples from the other core type were left out; pin the VMM, or choose "
                    "the type with --cpu.",
                    job->collector.other_core_type);
    for (size_t reason = 0; reason < PRELOAD_REASONS; reason++)
        for (size_t i = 0; i < job->plan->count; i++)
            if (job->rows[reason][i])
                finish_row(job, job->rows[reason][i], &job->plan->entries[i],
                           job->collector.reasons[reason]);
}

/* Before the program starts: nobody wants to learn after a long run that a row was missing. */
static int check_plan(struct job *job, struct error *error)
{
    const struct plan *plan = job->plan;
    if (plan->request->hold &&
        (plan->request->mitigations.count != 1 || plan->count > 2 || plan->request->baseline))
        return FAIL(error, STATUS_USAGE,
                    "--hold keeps one mitigation on; name exactly one with --mitigation, and no "
                    "--baseline");
    job->held = plan->request->hold ? &plan->entries[plan->count - 1] : NULL;
    for (const struct plan_entry *entry = plan->entries; entry < plan->entries + plan->count;
         entry++)
        if (entry->named && !entry->mitigation.available)
            return FAIL(error, STATUS_UNAVAILABLE,
                        "%s cannot run on this host, so the command was not started: %s",
                        entry->mitigation.name, entry->mitigation.reason);
    return STATUS_OK;
}

static int run_once(struct job *job, char *const *command, struct preload *preload, int *state,
                    bool *last, struct error *error)
{
    double start = seconds_now();
    if (job->held)
        preload->shared->held = (int32_t)job->held->cell;
    TRY(program_watch(command, preload, &job->collector, state, last, error));
    job->seconds += seconds_now() - start;
    keep_launch(job, preload);
    *last |= WIFSIGNALED(*state);
    if (WIFSIGNALED(*state) && WTERMSIG(*state) == SIGSYS)
        return FAIL(error, STATUS_FAILED,
                    "%s was killed by its seccomp filter, which forbids a system call of the route "
                    "or the library; turn the filter off or choose another --ibpb-route",
                    command[0]);
    if (json_array_size(record_rows(job->plan->record)))
        return STATUS_OK;
    TRY(preload_check(preload, 0, error));
    program_explain_silence(command[0], preload, error);
    return STATUS_FAILED;
}

static int run_job(struct job *job, char *const *command, int *state, struct error *error)
{
    static const char *const defaults[] = {"ibpb", "bhb-long", NULL};
    TRY(plan_resolve(job->plan, defaults, error));
    plan_drop_guest_configs(job->plan);
    TRY(check_plan(job, error));
    job->plan->record = describe_run("wrap", job->plan);
    job->collector.plan = job->plan;
    job->launches = MOST(job->plan->request->launches, 1);
    int status = STATUS_OK;
    uint64_t done = 0;
    for (bool last = false; !status && !last && done < job->launches; done++) {
        struct preload preload;
        status = plan_preload(job->plan, &preload,
                              job->plan->request->seed + done * PRELOAD_THREADS, error);
        if (!status)
            status = run_once(job, command, &preload, state, &last, error);
        preload_close(&preload);
    }
    finish_record(job, done);
    return status;
}

int wrap(struct plan *plan, struct error *error)
{
    struct job *job = allocate(1, sizeof(*job));
    struct error concluded;
    job->plan = plan;
    int status = run_job(job, plan->request->command, plan->request->command_state, error);
    if (json_array_size(record_rows(plan->record)) && plan_conclude(plan, &concluded) && !status)
        status = FAIL(error, STATUS_FAILED, "%s", concluded.text);
    collector_close(&job->collector);
    free(job);
    return status;
}
