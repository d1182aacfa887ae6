/* `io`: the VMSCAPE series' throughput table, in one boot and with intervals. */
#include "bench/drive/io/io.h"

#include <stdlib.h>

#include "bench/analysis/summarise.h"
#include "bench/cli/command.h"
#include "bench/engine/describe.h"

enum { DEFAULT_DEPTH = 8, DEFAULT_SECONDS = 20, MAX_CASES = 160 };
/* Most of the time goes to the rows in which a mitigation runs and can be seen. */
enum { TELLING_WEIGHT = 6, TELLING_LAUNCHES = 2 * ENOUGH_LAUNCHES };

static const struct workload workloads[] = {
    {"disk-read", "disk-read", BACKEND_DISK}, {"disk-write", "disk-write", BACKEND_DISK},
    {"net-user", "net", BACKEND_USER},        {"net-tap", "net", BACKEND_TAP},
    {"net-vhost", "net", BACKEND_VHOST},
};

_Static_assert(COUNT(workloads) * IO_MAX_VCPUS * 2 <= MAX_CASES, "every case fits");

struct options {
    struct texts workloads, vcpus, ioeventfd;
    uint64_t depth;
    const char *qemu;
};

struct job {
    struct session *session;
    const struct options *options;
    size_t count;
    struct source sources[MAX_CASES];
    struct io_source cases[MAX_CASES];
};

static void add_case(struct job *job, struct io_case what, bool named)
{
    for (size_t i = 0; i < job->count; i++) {
        const struct io_case *other = &job->cases[i].what;
        if (other->workload == what.workload && other->vcpus == what.vcpus &&
            other->ioeventfd == what.ioeventfd)
            return;
    }
    job->sources[job->count].named = named;
    job->cases[job->count].what = what;
    job->count++;
}

static void add_workload(struct job *job, const struct workload *workload, bool named)
{
    struct io_case what = {.workload = workload, .depth = (uint32_t)job->options->depth};
    EACH(count, job->options->vcpus) {
        EACH(mode, job->options->ioeventfd) {
            uint64_t vcpus = 1;
            parse_unsigned(count, &vcpus);
            what.vcpus = (uint32_t)vcpus;
            /* vhost always takes its kicks through an ioeventfd. */
            what.ioeventfd = workload->backend == BACKEND_VHOST || same_text(mode, "on");
            add_case(job, what, named);
        }
    }
}

static int choose_workload(struct job *job, const char *name, struct error *error)
{
    struct suggestion nearest = {0};
    bool all = same_text(name, "all"), known = all;
    for (const struct workload *one = workloads; one < workloads + COUNT(workloads); one++) {
        suggest(&nearest, name, one->name);
        known |= same_text(name, one->name);
        if (all || same_text(name, one->name))
            add_workload(job, one, !all);
    }
    if (!known)
        return FAIL(error, STATUS_USAGE, "unknown workload '%s'; did you mean '%s'?", name,
                    nearest.name);
    return STATUS_OK;
}

static void open_rows(struct session *session, struct source *source, const struct io_case *what)
{
    struct subject_spec spec = {
        .exit = "virtio-notify", .workload = source->label, .channels = CHANNEL_TRIP + 1};
    struct subject *subject = subject_open(session, spec);
    subject->derive = io_derive;
    subject->expected.slack = what->vcpus;
    PUSH(source->subjects, subject);
    for (size_t i = 0; i < session->plan.count; i++) {
        subject->rows[i]->vcpus = what->vcpus;
        subject->rows[i]->key.depth = what->depth;
        subject->rows[i]->ioeventfd = flag_of(what->ioeventfd);
    }
}

static void open_source(struct session *session, struct source *source, struct io_source *self)
{
    const struct host *host = &session->setting.host;
    const struct io_case *what = &self->what;
    bool telling = !what->ioeventfd && io_has_room(host, what->vcpus);
    cpu_set_t cpus = io_cpus(host);
    source->label = keep("%s/%uvcpu/%s", what->workload->name, what->vcpus,
                         what->ioeventfd ? "evfd" : "no-evfd");
    source->launch = io_launch;
    source->self = self;
    source->what = "the guest under QEMU";
    source->patience = host->patience * 5;
    source->weight = telling ? TELLING_WEIGHT : 1;
    source->launches = telling ? TELLING_LAUNCHES : ENOUGH_LAUNCHES;
    if (session->request->launches)
        source->launches = session->request->launches;
    open_rows(session, source, what);
    if (what->vcpus > (uint32_t)CPU_COUNT(&cpus))
        result_warn(session->result,
                    "The %u-vCPU rows have more vCPUs than the %d CPUs available, so they mostly "
                    "measure the scheduler.",
                    what->vcpus, CPU_COUNT(&cpus));
}

static int run_cases(struct job *job, const char *qemu, struct error *error)
{
    struct session *session = job->session;
    const char *firmware = qemu_quick_firmware(qemu);
    const char *machine = qemu_machine(qemu);
    bool has_user_net = qemu_has_user_net(qemu);
    double seconds = session->request->seconds > 0 ? session->request->seconds : DEFAULT_SECONDS;
    for (size_t i = 0; i < job->count; i++) {
        struct source *source = &job->sources[i];
        job->cases[i].what.qemu = qemu;
        job->cases[i].what.machine = machine;
        job->cases[i].what.firmware = firmware;
        open_source(session, source, &job->cases[i]);
        if (job->cases[i].what.workload->backend == BACKEND_USER && !has_user_net)
            subject_withdraw(source->subjects.items[0], ROW_UNAVAILABLE,
                             "this QEMU was built without user-mode networking", source->named);
    }
    int status =
        launches_run(session, job->sources, job->count, (struct budget){.seconds = seconds}, error);
    struct method *method = &session->result->method;
    method->interval_basis = keep("%s of QEMU", method->interval_basis);
    for (size_t i = 0; i < job->count; i++)
        if (job->cases[i].received < job->cases[i].sent / 10 * 9)
            result_warn(session->result,
                        "%s lost over a tenth of its packets, so its rate is the receiver's limit.",
                        job->sources[i].label);
    return status;
}

static void fill_in_defaults(struct options *own)
{
    if (!own->workloads.count)
        PUSH(own->workloads, "all");
    if (!own->vcpus.count) {
        PUSH(own->vcpus, "1");
        PUSH(own->vcpus, "4");
    }
    if (!own->ioeventfd.count) {
        PUSH(own->ioeventfd, "off");
        PUSH(own->ioeventfd, "on");
    }
    if (!own->depth)
        own->depth = DEFAULT_DEPTH;
}

static int run_job(struct job *job, struct error *error)
{
    static const char *const defaults[] = {"ibpb", "bhb-long", NULL};
    const char *qemu = qemu_find(job->options->qemu);

    TRY(session_open(job->session, NEEDS_KVM, error));
    EACH(name, job->options->workloads) {
        TRY(choose_workload(job, name, error));
    }
    if (!qemu)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "cannot find %s; install QEMU (apt: qemu-system-x86, dnf: qemu-kvm) or name it "
                    "with --qemu",
                    or_else(job->options->qemu, "qemu-system-x86_64"));
    TRY(session_plan(job->session, defaults, error));
    describe_run(job->session, "io");
    return session_conclude(job->session, run_cases(job, qemu, error), error);
}

static int run(struct call *call, struct error *error)
{
    struct job *job = shared_allocate(sizeof(*job));
    job->session = call->session;
    job->options = call->own;
    call->request.guest_path = call->operands.items[0];
    fill_in_defaults(call->own);
    int status = run_job(job, error);
    for (size_t i = 0; i < job->count; i++)
        free(job->sources[i].subjects.items);
    shared_free(job, sizeof(*job));
    return status;
}

static PARSER(parse_modes)
{
    TRY(parse_list(spec, field, value, error));
    EACH(mode, *(struct texts *)field) {
        if (!same_text(mode, "on") && !same_text(mode, "off"))
            return FAIL(error, STATUS_USAGE, "give on, off or off,on");
    }
    return STATUS_OK;
}

static void release(void *argument)
{
    struct options *own = argument;
    free(own->workloads.items);
    free(own->vcpus.items);
    free(own->ioeventfd.items);
}

#define AT(member) .offset = offsetof(struct options, member)

static const struct option_spec options[] = {
    {"workload", "LIST", "disk-read, disk-write, net-user, net-tap, net-vhost", parse_list,
     AT(workloads)},
    {"vcpus", "LIST", "vCPU counts (default 1,4)", parse_wholes, AT(vcpus), 1, IO_MAX_VCPUS},
    {"depth", "N", "requests in flight a vCPU (default 8)", parse_whole, AT(depth), 1,
     IO_MAX_DEPTH},
    {"ioeventfd", "LIST", "on, off or both (default off,on)", parse_modes, AT(ioeventfd)},
    {"qemu", "PROGRAM", "default qemu-system-x86_64", parse_text, AT(qemu)},
    {0},
};

COMMAND(.name = "io", .usage = "io [OPTIONS]", .summary = "disk and network rates through QEMU",
        .rank = 50, .traits = COMMAND_SEEDED | COMMAND_STARTS_PROCESSES, .most_operands = 1,
        .site = "preload", .shared_options = TIMING_OPTIONS " time", .options = options,
        .options_size = sizeof(struct options), .run = run, .release = release);
