/* The rows of the VMSCAPE table, and all that must hold before the first of them starts. */
#include "bench/cli/progress.h"
#include "bench/measure/figures/figures.h"
#include "bench/qemu/io/linux_runs.h"
#include "bench/qemu/machine/linux/guest.h"
#include "bench/qemu/records.h"

#define BOOT_TIMEOUT 60
/* Behind an ioeventfd no mitigation runs, so there is no verdict to collect launches for. */
enum { FEW_LAUNCHES = 3 };

static const struct workload workloads[] = {
    {"tcp-user", "tcp", DEVICE_USER},
    {"udp-user", "udp", DEVICE_USER},
    {"tcp-bridge", "tcp", DEVICE_TAP},
    {"udp-bridge", "udp", DEVICE_TAP},
    {"tcp-vhost", "tcp", DEVICE_VHOST},
    {"udp-vhost", "udp", DEVICE_VHOST},
    {"fio-randread", "randread", DEVICE_DISK},
    {"fio-randwrite", "randwrite", DEVICE_DISK},
    {0},
};

static int try_network(void *argument, struct error *error)
{
    struct devices devices;

    return bridge_open(&devices, *(enum device_kind *)argument, error);
}

static int check_networks(const struct io_job *job, struct error *error)
{
    bool tried[DEVICE_VHOST + 1] = {[DEVICE_DISK] = true};

    for (size_t i = 0; i < job->count; i++) {
        const struct workload *workload = job->cases[i].what.workload;
        enum device_kind device = workload->device;
        struct child trial = {.what = "the trial of the network",
                              .job = try_network,
                              .argument = &device,
                              .timeout = job->session->env.host.timeout};
        int status = tried[device] ? STATUS_OK : child_run(&trial, error);

        if (status == STATUS_INTERRUPTED)
            return status;
        if (status)
            return FAIL(error, status, "%s cannot run: %s, or choose other rows with --workload",
                        workload->name, error->text);
        tried[device] = true;
    }
    return STATUS_OK;
}

static int check(struct io_job *job, struct error *error)
{
    static struct linux_guest guest;
    const struct host *host = &job->session->env.host;

    TRY(kernel_find(&guest, host, job->kernel, job->modules, error));
    for (size_t i = 0; i < job->count; i++) {
        job->cases[i].what.linux_guest = &guest;
        TRY(initramfs_provide(&guest, job->cases[i].what.workload, error));
    }
    if (same_text(host->module, "pvm"))
        return FAIL(error, STATUS_UNAVAILABLE,
                    "this software KVM emulates a guest's kernel, which is too slow for Linux; use "
                    "a host with VMX or SVM, or leave out --guest=linux");
    return check_networks(job, error);
}

static void open_source(struct io_job *job, struct source *source, const struct io_case *what)
{
    const char *streams =
        what->workload->device == DEVICE_DISK ? "" : textf("%ustr/", what->streams);

    source->label = textf("%s/%uvcpu/%s%s", what->workload->name, what->vcpus, streams,
                          what->ioeventfd ? "evfd" : "no-evfd");
    source->launch = linux_launch;
    source->timeout = fmax(job->session->env.host.timeout * 5, BOOT_TIMEOUT);
    source->weight = linux_least_seconds(what, linux_runs_a_pass(&job->session->plan));
    source->launches = what->ioeventfd ? FEW_LAUNCHES : ENOUGH_LAUNCHES;
    struct subject *subject = io_open_rows(job->session, source, what);
    subject->derive = linux_derive;
    for (size_t i = 0; i < job->session->plan.count; i++) {
        subject->rows[i]->unit = what->workload->device == DEVICE_DISK ? "IOPS" : "bit/s";
        io_row_of(subject->rows[i])->streams = what->streams;
        if (what->workload->device != DEVICE_DISK)
            subject->rows[i]->key.depth = NAN;
        else
            io_row_of(subject->rows[i])->queues = what->vcpus;
    }
}

static void announce(size_t rows, double seconds)
{
    const char *time =
        seconds < 120 ? textf("%.0f seconds", seconds) : textf("%.0f minutes", ceil(seconds / 60));

    progress_note(textf("%zu %s planned to take %s. Ctrl-C keeps the finished rows.", rows,
                        rows == 1 ? "row is" : "rows are", time));
}

static void add_exit_rates(const struct subject *subject, const struct io_source *self)
{
    const struct plan *plan = &subject->session->plan;

    for (size_t i = 0; i < plan->count; i++) {
        struct row *row = subject->rows[i];
        uint32_t treatment = plan->entries[i].pair.treatment;

        if (row->status != ROW_OK || self->seconds[treatment] <= 0)
            continue;
        row->exits_per_second = (double)self->user_exits[treatment] / self->seconds[treatment];
        /* So that a count of none is recorded too. */
        if (self->has_statistics)
            row->counts.kvm_user_exits = (int64_t)subject->counts[treatment].kvm_user_exits;
    }
}

static int run(struct io_job *job, struct error *error)
{
    struct session *session = job->session;
    struct budget budget = {.covers_start_up = true, .in_order = true};
    double least = 0;

    /* Until here a weight was that of one launch. */
    for (size_t i = 0; i < job->count; i++) {
        job->sources[i].weight *= (double)job->sources[i].launches;
        least += job->sources[i].weight;
    }
    budget.seconds = fmax(session->request->seconds, least);
    announce(job->count, budget.seconds);
    session->result->guest.kernel = job->cases[0].what.linux_guest->release;
    int status = launches_run(session, job->sources, job->count, budget, error);

    session->result->method.miscounted_runs = 0;
    for (size_t i = 0; i < job->count; i++) {
        add_exit_rates(job->sources[i].subjects.items[0], &job->cases[i]);
        session->result->method.miscounted_runs += (int64_t)job->cases[i].miscounts;
        if (job->cases[i].miscounts)
            result_warn(session->result,
                        "In %lu runs of %s the counts of exits disagreed. Those runs were left out "
                        "and made again.",
                        job->cases[i].miscounts, job->sources[i].label);
    }
    return status;
}

const struct io_guest linux_io_guest = {"linux", workloads, true, check, open_source, run};
