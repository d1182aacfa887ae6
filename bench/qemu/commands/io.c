/* `io`: the VMSCAPE series' throughput table, in one boot and with intervals. */
#include "bench/measure/describe.h"
#include "bench/measure/run.h"
#include "bench/qemu/io/job.h"
#include "bench/qemu/records.h"

enum { DEFAULT_DEPTH = 8, MAX_STREAMS = 64, MANY_STREAMS_A_VCPU = 4 };

static const struct io_guest *const guests[] = {&builtin_io_guest, &linux_io_guest};

struct options {
    const struct io_guest *guest;
    struct texts workloads, vcpus, streams, ioeventfd;
    uint64_t depth;
    const char *qemu, *kernel, *modules;
};

static int add_case(struct io_job *job, struct io_case what, bool named)
{
    for (size_t i = 0; i < job->count; i++) {
        const struct io_case *other = &job->cases[i].what;

        if (other->workload == what.workload && other->vcpus == what.vcpus &&
            other->streams == what.streams && other->ioeventfd == what.ioeventfd)
            return STATUS_OK;
    }
    if (job->count == MAX_CASES)
        return REFUSE("more than %d rows in one run; shorten the lists", MAX_CASES);
    job->sources[job->count].named = named;
    job->cases[job->count].what = what;
    job->count++;
    return STATUS_OK;
}

static uint32_t number_of(const char *checked)
{
    uint64_t number = 1;

    parse_unsigned(checked, &number);
    return (uint32_t)number;
}

/* As in the VMSCAPE table: a stream for each vCPU, and for UDP on several vCPUs also four. */
static int add_streams(struct io_job *job, const struct options *own, struct io_case what,
                       bool named)
{
    what.streams = what.vcpus;
    if (own->streams.count && !is_disk(&what)) {
        EACH(count, own->streams) {
            what.streams = number_of(count);
            TRY(add_case(job, what, named));
        }
        return STATUS_OK;
    }
    TRY(add_case(job, what, named));
    if (what.vcpus > 1 && same_text(what.workload->guest_name, "udp"))
        what.streams *= MANY_STREAMS_A_VCPU;
    return add_case(job, what, named);
}

static int add_workload(struct io_job *job, const struct options *own,
                        const struct workload *workload, bool named)
{
    struct io_case what = {.workload = workload, .depth = (uint32_t)own->depth};

    EACH(count, own->vcpus) {
        EACH(mode, own->ioeventfd) {
            what.vcpus = number_of(count);
            /* vhost always takes its kicks through an ioeventfd. */
            what.ioeventfd = workload->device == DEVICE_VHOST || same_text(mode, "on");
            TRY(add_streams(job, own, what, named));
        }
    }
    return STATUS_OK;
}

static int refuse_workload(const struct options *own, const char *name)
{
    struct suggestion nearest = {0};

    for (size_t i = 0; i < COUNT(guests); i++) {
        for (const struct workload *one = guests[i]->workloads; one->name; one++) {
            if (same_text(name, one->name))
                return REFUSE("the workload '%s' needs --guest=%s", name, guests[i]->name);
            if (guests[i] == own->guest)
                suggest(&nearest, name, one->name);
        }
    }
    return REFUSE("unknown workload '%s'%s", name, suggestion_text(&nearest));
}

static int choose_workload(struct io_job *job, const struct options *own, const char *name)
{
    bool all = same_text(name, "all"), known = all;

    for (const struct workload *one = own->guest->workloads; one->name; one++) {
        /* With vhost, our own guest makes no exit for a mitigation to run on. */
        bool is_idle = one->device == DEVICE_VHOST && !own->guest->is_linux &&
                       !texts_have(&own->ioeventfd, "on");
        known |= same_text(name, one->name);
        if ((all && !is_idle) || same_text(name, one->name))
            TRY(add_workload(job, own, one, !all));
    }
    return known ? STATUS_OK : refuse_workload(own, name);
}

static void fill_in_defaults(struct options *own)
{
    if (!own->guest)
        own->guest = &builtin_io_guest;
    if (!own->workloads.count)
        PUSH(own->workloads, "all");
    if (!own->vcpus.count) {
        PUSH(own->vcpus, "1");
        PUSH(own->vcpus, "4");
    }
    if (!own->ioeventfd.count)
        PUSH(own->ioeventfd, "off");
    if (!own->depth)
        own->depth = DEFAULT_DEPTH;
}

static int run(struct call *call)
{
    struct options *own = call->own;
    struct io_job *job = shared_allocate(sizeof(*job));
    const char *qemu = qemu_find(own->qemu);

    fill_in_defaults(own);
    job->session = call->session;
    job->guest = own->guest;
    job->kernel = own->kernel;
    job->modules = own->modules;
    call->request.guest_path = call->operands.items[0];
    if (!own->guest->is_linux && (own->kernel || own->modules || own->streams.count))
        return REFUSE("--kernel, --modules and --streams go with --guest=linux; add that");
    EACH(name, own->workloads) {
        TRY(choose_workload(job, own, name));
    }
    TRY(session_open(job->session));
    /* Before the lack of KVM, because it also finds the mistakes in --kernel and --modules. */
    int guest_status = own->guest->check ? own->guest->check(job) : STATUS_OK;
    if (guest_status && guest_status != STATUS_UNAVAILABLE)
        return guest_status;
    const char *obstacle = error_text();
    TRY(session_require_kvm(job->session));
    if (!qemu)
        return UNAVAILABLE("cannot find %s; install QEMU (apt: qemu-system-x86, dnf: qemu-kvm) or "
                           "name it with --qemu",
                           or_else(own->qemu, "qemu-system-x86_64"));
    if (guest_status)
        return FAIL(guest_status, "%s", obstacle);
    TRY(session_plan(job->session, barrier_and_clear));
    describe_run(job->session, &io_kind);
    return run_conclude(job->session, io_job_run(job, qemu));
}

static int parse_guest(UNUSED const struct option_spec *spec, void *field, char *value)
{
    for (size_t i = 0; i < COUNT(guests); i++) {
        if (same_text(value, guests[i]->name)) {
            *(const struct io_guest **)field = guests[i];
            return STATUS_OK;
        }
    }
    return REFUSE("give builtin or linux");
}

static const struct option_spec options[] = {
    {"guest", "NAME", "builtin (default), or linux with iperf3 and fio", parse_guest, AT(guest)},
    {"workload", "LIST", "such as disk-read and net-tap, or Linux's tcp-user", parse_list,
     AT(workloads)},
    {"vcpus", "LIST", "vCPU counts (default 1,4)", parse_wholes, AT(vcpus), 1, IO_MAX_VCPUS},
    {"streams", "LIST", "iperf3's streams (default: the VMSCAPE table's)", parse_wholes,
     AT(streams), 1, MAX_STREAMS},
    {"depth", "N", "requests in flight a vCPU (default 8)", parse_whole, AT(depth), 1,
     IO_MAX_DEPTH},
    {"ioeventfd", "LIST", "on, off or both (default off)", parse_list, AT(ioeventfd),
     .choices = (const char *const[]){"off", "on", NULL}},
    {"kernel", "FILE", "the Linux guest's (default: the host's)", parse_text, AT(kernel)},
    {"modules", "FOLDER", "that kernel's, if they are not installed", parse_text, AT(modules)},
    {"qemu", "PROGRAM", "default qemu-system-x86_64", parse_text, AT(qemu)},
    {0},
};

COMMAND(.name = "io", .example = "io --workload=disk-read --vcpus=1", .usage = "io [OPTIONS]",
        .summary = "disk and network rates through QEMU", .group = GROUP_QEMU, .rank = 50,
        .traits = COMMAND_SEEDED | COMMAND_STARTS_PROCESSES, .most_operands = 1, .site = "preload",
        .shared_options = TIMING_OPTIONS " time", .options = options,
        .options_size = sizeof(struct options), .measures = &io_kind, .run = run);
