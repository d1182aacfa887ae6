/* `io`: the VMSCAPE series' throughput table, in one boot and with intervals. */
#include "bench/run/io/io.h"

#include <stdlib.h>
#include <string.h>

#include "bench/analysis/summarise.h"
#include "bench/run/jobs.h"
#include "bench/run/progress.h"
#include "guest/shared/random.h"
#include "host-vmm/base/text.h"

enum { DEFAULT_DEPTH = 8, DEFAULT_SECONDS = 20, MAX_CASES = 160 };

static const struct workload workloads[] = {
    {"disk-read", "disk-read", BACKEND_DISK}, {"disk-write", "disk-write", BACKEND_DISK},
    {"net-user", "net", BACKEND_USER},        {"net-tap", "net", BACKEND_TAP},
    {"net-vhost", "net", BACKEND_VHOST},
};

struct job {
    struct plan *plan;
    size_t count;
    struct io_case cases[MAX_CASES];
    bool named[MAX_CASES];
};

static void add_case(struct job *job, struct io_case what, bool named)
{
    for (size_t i = 0; i < job->count; i++)
        if (job->cases[i].workload == what.workload && job->cases[i].vcpus == what.vcpus &&
            job->cases[i].ioeventfd == what.ioeventfd)
            return;
    job->named[job->count] = named;
    job->cases[job->count++] = what;
}

static void add_workload(struct job *job, const struct workload *workload, bool named)
{
    static const struct names default_vcpus = {2, {"1", "4"}}, default_modes = {2, {"off", "on"}};
    const struct request *request = job->plan->request;
    const struct names *vcpus = request->vcpus.count ? &request->vcpus : &default_vcpus;
    const struct names *modes = request->ioeventfd.count ? &request->ioeventfd : &default_modes;
    for (size_t i = 0; i < vcpus->count * modes->count; i++) {
        uint64_t count = 1;
        parse_unsigned(vcpus->items[i / modes->count], &count);
        /* vhost always takes its kicks through an ioeventfd. */
        bool ioeventfd =
            workload->backend == BACKEND_VHOST || strcmp(modes->items[i % modes->count], "on") == 0;
        add_case(job,
                 (struct io_case){workload, (uint32_t)count,
                                  request->depth ? (uint32_t)request->depth : DEFAULT_DEPTH,
                                  ioeventfd},
                 named);
    }
}

static int choose_cases(struct job *job, struct error *error)
{
    const struct names *asked = &job->plan->request->workloads;
    _Static_assert(COUNT(workloads) * IO_MAX_VCPUS * 2 <= MAX_CASES, "every case fits");
    for (size_t i = 0; i < MOST(asked->count, 1); i++) {
        const char *name = asked->count ? asked->items[i] : "all";
        struct suggestion nearest = {0};
        bool all = strcmp(name, "all") == 0, known = all;
        for (const struct workload *workload = workloads; workload < workloads + COUNT(workloads);
             workload++) {
            suggest(&nearest, name, workload->name);
            known |= strcmp(name, workload->name) == 0;
            if (all || strcmp(name, workload->name) == 0)
                add_workload(job, workload, !all);
        }
        if (!known)
            return FAIL(error, STATUS_USAGE, "unknown workload '%s'; did you mean '%s'?", name,
                        nearest.name);
    }
    return STATUS_OK;
}

cpu_set_t io_cpus(const struct plan *plan)
{
    cpu_set_t cpus;
    CPU_AND(&cpus, &plan->setting.host.allowed, &plan->setting.host.peers);
    return cpus;
}

bool io_has_room(const struct plan *plan, const struct io_case *what)
{
    cpu_set_t cpus = io_cpus(plan);
    return what->vcpus < (uint32_t)CPU_COUNT(&cpus);
}

/* Most of the time goes to the rows in which a mitigation runs and can be seen. */
static double weight(const struct job *job, size_t index)
{
    return !job->cases[index].ioeventfd && io_has_room(job->plan, &job->cases[index]) ? 6 : 1;
}

static void open_rows(struct job *job, const struct io_case *what, json_t **rows)
{
    cpu_set_t cpus = io_cpus(job->plan);
    if (what->vcpus > (uint32_t)CPU_COUNT(&cpus))
        record_warn(job->plan->record,
                    "The %u-vCPU rows have more vCPUs than the %d CPUs available, so they mostly "
                    "measure the scheduler.",
                    what->vcpus, CPU_COUNT(&cpus));
    for (size_t i = 0; i < job->plan->count; i++) {
        rows[i] = row_open(job->plan->record, job->plan, &job->plan->entries[i], "virtio-notify");
        SET_TEXT(rows[i], "workload", "%s/%uvcpu/%s", what->workload->name, what->vcpus,
                 what->ioeventfd ? "evfd" : "no-evfd");
        set_count(rows[i], "vcpus", what->vcpus);
        set_count(rows[i], "depth", what->depth);
        set_flag(rows[i], "ioeventfd", what->ioeventfd);
    }
}

static void keep_launch(const struct io_launch *launch, json_t *row, size_t index)
{
    double rate = launch->figures[index].rate, control = launch->figures[index].control_rate,
           hz = launch->plan->setting.host.tsc_hz;
    row_add_launch(row, "rate", rate);
    row_add_launch(row, "rate_change", 100 * (rate / control - 1));
    row_add_launch(row, "exits_per_op", launch->figures[index].exits_per_op);
    row_add_launch(row, "cycles", hz / rate);
    row_add_launch(row, "cost", hz / rate - hz / control);
    row_set_tally(row, &launch->tallies[launch->plan->entries[index].cell]);
}

static int run_case(struct job *job, size_t index, struct io_launch *launch, uint64_t launches,
                    uint64_t *random, struct error *error)
{
    json_t *rows[MAX_MITIGATIONS + 1] = {0};
    int status = STATUS_OK;
    open_rows(job, &launch->what, rows);
    for (uint64_t n = 0; n < launches && !status; n++) {
        progress_show(get_text(rows[0], "workload"),
                      (double)(index * launches + n) / (double)(job->count * launches));
        launch->seed = random_next(random);
        status = io_launch_run(launch, error);
        for (size_t i = 0; i < job->plan->count; i++) {
            if (status == STATUS_UNAVAILABLE)
                row_subject_unavailable(rows[i], error->text, job->named[index]);
            else if (row_is_ok(rows[i]) && status)
                row_withdraw(rows[i], "failed", error->text);
            else if (row_is_ok(rows[i]))
                keep_launch(launch, rows[i], i);
        }
    }
    if (!status && launch->received < launch->sent / 10 * 9)
        record_warn(job->plan->record,
                    "%s lost over a tenth of its packets, so its rate is the receiver's limit.",
                    get_text(rows[0], "workload"));
    return status == STATUS_INTERRUPTED ? status : STATUS_OK;
}

static int run_job(struct job *job, struct error *error)
{
    static const char *const defaults[] = {"ibpb", "bhb-long", NULL};
    const struct request *request = job->plan->request;
    char path[PATH_MAX];
    TRY(choose_cases(job, error));
    if (!program_find(qemu_program(request), path))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "cannot find %s; install QEMU (Debian: qemu-system-x86) or name it with --qemu",
                    qemu_program(request));
    TRY(plan_resolve(job->plan, defaults, error));
    plan_drop_guest_configs(job->plan);
    job->plan->record = describe_run("io", job->plan);
    double seconds = request->seconds > 0 ? request->seconds : DEFAULT_SECONDS;
    uint64_t launches = request->launches ? request->launches : ENOUGH_LAUNCHES,
             random = request->seed;
    describe_method(job->plan->record, job->plan, seconds, launches);
    SET_TEXT(get(job->plan->record, "method"), "interval_basis", "%lu%s launches of QEMU", launches,
             request->launches ? "" : " or more");
    int status = STATUS_OK;
    bool slow_firmware = false;
    double weights = 0;
    for (size_t i = 0; i < job->count; i++)
        weights += weight(job, i);
    for (size_t i = 0; i < job->count && !status; i++) {
        struct io_launch *launch = shared_allocate(sizeof(*launch));
        launch->plan = job->plan;
        launch->what = job->cases[i];
        uint64_t own_launches = launches * (!request->launches && weight(job, i) > 1 ? 2 : 1);
        launch->seconds = seconds * weight(job, i) / weights / (double)own_launches;
        launch->slow_firmware = slow_firmware;
        status = run_case(job, i, launch, own_launches, &random, error);
        slow_firmware = launch->slow_firmware;
        shared_free(launch, sizeof(*launch));
    }
    return status;
}

int io_measure(struct plan *plan, struct error *error)
{
    TRY(run_job(&(struct job){.plan = plan}, error));
    return plan_conclude(plan, error);
}
