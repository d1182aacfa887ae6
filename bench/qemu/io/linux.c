/* The VMSCAPE table's rows. A Linux guest runs iperf3 or fio briefly with each treatment held. */
#include "bench/cli/progress.h"
#include "bench/import/read.h"
#include "bench/measure/figures/figures.h"
#include "bench/qemu/io/job.h"
#include "bench/qemu/machine/linux/guest.h"
#include "bench/qemu/records.h"

/* Seconds. The first three are what a launch is planned with. */
#define BOOT 2.0
#define FIO_OVERHEAD 0.3
#define IPERF_OVERHEAD 0.05
#define SHORTEST_FIO_RUN 0.1
#define LONGEST_RUN 1.0
#define BOOT_TIMEOUT 60
enum { ATTEMPTS = 4, BITS_AN_OPERATION = 8 * 1024, DATAGRAM = 1400 };
enum { PLENTY_OF_OPERATIONS = 4 * LEAST_SAMPLES };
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

struct tool_run {
    struct io_source *source;
    double rate, seconds; /* as the tool gives them */
    struct counts counts;
    bool has_statistics; /* KVM's own count is among them */
};

/* One for none, and two for each other row. */
static uint32_t linux_runs_a_pass(const struct plan *plan)
{
    uint32_t runs = 1;

    for (size_t i = 1; i < plan->count; i++)
        runs += plan->entries[i].mitigation.reason ? 0 : 2;
    return runs;
}

/* The least that a launch is expected to take on hardware. */
static double linux_least_seconds(const struct io_case *what, uint32_t runs)
{
    if (is_disk(what))
        return BOOT + (1 + runs) * (SHORTEST_FIO_RUN + FIO_OVERHEAD);
    return BOOT + 2 * IPERF_OVERHEAD + runs * (LONGEST_RUN + IPERF_OVERHEAD);
}

static const char *fio_command(const struct io_case *what, double seconds)
{
    return textf(
        "fio --output-format=json --name=io --filename=/dev/vda --rw=%s --bs=4k --direct=1 "
        "--ioengine=io_uring --iodepth=%u --numjobs=%u --thread --group_reporting --time_based "
        "--runtime=%.0fms --norandommap --clocksource=clock_gettime --disk_util=0",
        what->workload->guest_name, what->depth, what->streams, seconds * 1000);
}

/*
 * iperf3 takes only whole seconds. A number of bytes would be shorter, but since 3.16 such a run
 * idles until its next interval, and gives a wrong rate. So only the warm-up is given that way.
 */
static const char *iperf_command(const struct io_case *what, bool is_warm_up)
{
    const char *length = is_warm_up ? "--bytes=1M --interval=0.1" : "--time=1 --interval=0";
    const char *protocol = same_text(what->workload->guest_name, "udp")
                               ? textf("--udp --bitrate=0 --length=%d", DATAGRAM)
                               : "";

    return textf("iperf3 --json --client=%d.%d.0.2 --port=%d --parallel=%u %s %s", IO_NETWORK,
                 IPERF_PORT, what->streams, length, protocol);
}

static int read_output(struct bytes *output, const char *tool, struct tool_run *run)
{
    struct results read = {0};
    int status = results_parse(output, &read);
    const struct row *row =
        !status && read.items[0]->rows.count ? read.items[0]->rows.items[0] : NULL;

    if (!row || !row->runs[RATE].count)
        return FAILED("%s gave no figure: %s", tool, row ? row->reason : error_text());
    run->rate = row->runs[RATE].items[0];
    if (row->seconds > 0)
        run->seconds = row->seconds;
    return STATUS_OK;
}

static struct counts counts_now(const struct vm *vm, uint32_t treatment)
{
    struct counts counts = preload_counts(&vm->preload, PRELOAD_REASONS, treatment);

    counts.kvm_user_exits = preload_kvm_returns(&vm->preload, vm->qemu.pid);
    return counts;
}

static int try_run(struct vm *vm, const char *command, uint32_t treatment, struct tool_run *run)
{
    struct counts before = counts_now(vm, treatment);
    SCOPED(bytes) output = {0};

    vm->preload.shared->held = (int32_t)treatment;
    int status = linux_vm_run(vm, command, &output);
    vm->preload.shared->held = PRELOAD_IDLE;
    struct counts after = counts_now(vm, treatment);
    run->counts = (struct counts){.user_exits = after.user_exits - before.user_exits,
                                  .runs = after.runs - before.runs,
                                  .kvm_user_exits = after.kvm_user_exits - before.kvm_user_exits};
    TRY(status);
    TRY(read_output(&output, is_disk(vm->what) ? "fio" : "iperf3", run));
    run->has_statistics = after.kvm_user_exits > 0;
    TRY(preload_check(&vm->preload, treatment));
    /* An exit under way as the treatment was switched is in one count and not in the other. */
    struct counts counts = run->counts;
    if (counts.runs == counts.user_exits &&
        (!run->has_statistics || counts.runs == counts.kvm_user_exits))
        return STATUS_OK;
    run->source->miscounts++;
    return FAILED("the counts disagree: KVM counted %lu userspace exits and the library %lu, with "
                  "%lu mitigation runs",
                  counts.kvm_user_exits, counts.user_exits, counts.runs);
}

/* iperf3's server turns a client away while it is still clearing up after the last. */
static int run_once(struct vm *vm, const char *command, uint32_t treatment, struct tool_run *run)
{
    int status = STATUS_FAILED;

    for (int i = 0; i < ATTEMPTS && status == STATUS_FAILED; i++)
        status = try_run(vm, command, treatment, run);
    return status;
}

static double units_an_operation(bool of_disk)
{
    return of_disk ? 1 : BITS_AN_OPERATION;
}

/* The level is the cycles for one operation, which on a network is a KiB. */
static void add_run(struct subject *subject, struct io_source *self, struct block_plan block_plan,
                    struct tool_run run)
{
    double pace = run.rate / units_an_operation(is_disk(&self->what));
    struct block block = {.block_plan = block_plan,
                          .samples = (uint32_t)fmin(pace * run.seconds, UINT32_MAX)};

    block_set(&block, CHANNEL_TRIP, llround(subject->session->env.host.tsc_hz * HUNDREDTHS / pace));
    subject_add(subject, &block, NULL);
    run.counts.iterations = block.samples;
    ledger_count(&subject->launch_data->ledger, block_plan.treatment, run.counts);
    self->seconds[block_plan.treatment] += run.seconds;
    self->has_statistics = run.has_statistics;
    self->user_exits[block_plan.treatment] += run.counts.user_exits;
}

/*
 * A run of too few operations is no block, so on a slow disk the warm-up is made longer until it
 * has plenty. Every treatment then runs for that long.
 */
static int warm_up_disk(struct vm *vm, struct io_source *self, double *seconds)
{
    for (;;) {
        struct tool_run run = {.source = self, .seconds = *seconds};

        TRY(run_once(vm, fio_command(vm->what, *seconds), 0, &run));
        if (run.rate * run.seconds >= PLENTY_OF_OPERATIONS || *seconds >= LONGEST_RUN)
            return STATUS_OK;
        *seconds = fmin(*seconds * 2, LONGEST_RUN);
    }
}

/* It goes on while a whole further pass fits. */
static bool has_time(struct launch *launch, uint32_t passes)
{
    launch->finished = seconds_now();
    return (launch->finished - launch->started) * (passes + 1) / passes < launch->seconds;
}

static int linux_launch(struct source *source, struct launch *launch)
{
    struct io_source *self = source->self;
    struct vm vm = {.what = &self->what};
    struct block_plan block_plan;

    TRY(plan_preload(&launch->session->plan, launch->pairs, launch->seed, &vm.preload));
    TRY(linux_vm_boot(&vm, &launch->session->env.host));
    /* A run is long enough to warm itself up, so each placement has one round that counts. */
    struct schedule schedule = launch_begin(launch, 2, false);
    uint32_t passes = 0;
    double share = launch->seconds / (1 + linux_runs_a_pass(&launch->session->plan)) - FIO_OVERHEAD;
    double seconds = fmin(fmax(share, SHORTEST_FIO_RUN), LONGEST_RUN);

    /* This stands for the schedule's warm-up round. */
    if (is_disk(vm.what))
        TRY(warm_up_disk(&vm, self, &seconds));
    else
        TRY(linux_vm_do(&vm, iperf_command(vm.what, true)));
    const char *command =
        is_disk(vm.what) ? fio_command(vm.what, seconds) : iperf_command(vm.what, false);
    do {
        struct tool_run run = {.source = self, .seconds = seconds};

        block_plan = schedule_next(&schedule);
        if (block_plan.moves)
            vm.preload.shared->placement++;
        if (block_plan.warm_up)
            continue;
        TRY(run_once(&vm, command, block_plan.treatment, &run));
        add_run(source->subjects.items[0], self, block_plan, run);
        if (block_plan.may_stop)
            passes++;
    } while (!block_plan.may_stop || has_time(launch, passes));
    return STATUS_OK;
}

static void linux_derive(const struct subject *subject, size_t entry, struct series *launches)
{
    io_derive(subject, entry, launches);
    launches[RATE].items[launches[RATE].count - 1] *=
        units_an_operation(same_text(subject->rows[entry]->unit, "IOPS"));
}

static int try_network(void *argument)
{
    struct devices devices;

    return bridge_open(&devices, *(enum device_kind *)argument);
}

static int check_networks(const struct io_job *job)
{
    bool tried[DEVICE_VHOST + 1] = {[DEVICE_DISK] = true};

    for (size_t i = 0; i < job->count; i++) {
        const struct workload *workload = job->cases[i].what.workload;
        enum device_kind device = workload->device;
        struct child trial = {"the trial of the network", try_network, &device,
                              .timeout = job->session->env.host.timeout};
        int status = tried[device] ? STATUS_OK : child_run(&trial);

        if (status == STATUS_INTERRUPTED)
            return status;
        if (status)
            return FAIL(status, "%s cannot run: %s, or choose other rows with --workload",
                        workload->name, error_text());
        tried[device] = true;
    }
    return STATUS_OK;
}

static int check(struct io_job *job)
{
    static struct linux_guest guest;
    const struct host *host = &job->session->env.host;

    TRY(kernel_find(&guest, host, job->kernel, job->modules));
    for (size_t i = 0; i < job->count; i++) {
        job->cases[i].what.linux_guest = &guest;
        TRY(initramfs_provide(&guest, job->cases[i].what.workload));
    }
    if (same_text(host->module, "pvm"))
        return UNAVAILABLE("this software KVM emulates a guest's kernel, which is too slow for "
                           "Linux; use a host with VMX or SVM, or leave out --guest=linux");
    return check_networks(job);
}

static void prepare(struct source *source, struct subject *subject, const struct io_case *what)
{
    const struct plan *plan = &subject->session->plan;

    source->launch = linux_launch;
    source->timeout = fmax(source->timeout, BOOT_TIMEOUT);
    source->weight = linux_least_seconds(what, linux_runs_a_pass(plan));
    source->launches = what->ioeventfd ? FEW_LAUNCHES : ENOUGH_LAUNCHES;
    subject->derive = linux_derive;
    for (size_t i = 0; i < plan->count; i++) {
        subject->rows[i]->unit = is_disk(what) ? "IOPS" : "bit/s";
        io_row_of(subject->rows[i])->streams = what->streams;
        if (!is_disk(what))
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

static int run(struct io_job *job)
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
    int status = launches_run(session, job->sources, job->count, budget);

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

const struct io_guest linux_io_guest = {"linux", workloads, true, check, prepare, run};
