/* Turns the cases into sources and runs them, whichever the guest. */
#include "bench/qemu/io/job.h"

#include "bench/qemu/records.h"

static void open_source(struct io_job *job, struct source *source, struct io_source *self)
{
    struct session *session = job->session;
    const struct io_case *what = &self->what;
    bool has_streams = job->guest->is_linux && !is_disk(what);

    source->self = self;
    source->what = "the guest under QEMU";
    source->label = textf("%s/%uvcpu/%s%s", what->workload->name, what->vcpus,
                          has_streams ? textf("%ustr/", what->streams) : "",
                          what->ioeventfd ? "evfd" : "no-evfd");
    source->timeout = session->env.host.timeout * 5;
    struct subject_spec spec = {.exit = "virtio-notify",
                                .reach = REACH_USER_EXIT,
                                .workload = source->label,
                                .channels = CHANNEL_TRIP + 1};
    struct subject *subject = subject_open(session, spec);
    PUSH(source->subjects, subject);
    subject->derive = io_derive;
    for (size_t i = 0; i < session->plan.count; i++) {
        io_row_of(subject->rows[i])->vcpus = what->vcpus;
        subject->rows[i]->key.depth = what->depth;
        io_row_of(subject->rows[i])->ioeventfd = flag_of(what->ioeventfd);
    }
    job->guest->prepare(source, subject, what);
    if (session->request->launches)
        source->launches = session->request->launches;
}

static void warn_of_crowding(struct session *session, uint32_t vcpus)
{
    cpu_set_t cpus = io_cpus(&session->env.host, vcpus);

    if (vcpus > (uint32_t)CPU_COUNT(&cpus))
        result_warn(session->result,
                    "The %u-vCPU rows have more vCPUs than the %d CPUs available, so they mostly "
                    "measure the scheduler.",
                    vcpus, CPU_COUNT(&cpus));
    else if (cpus_plan(&session->env.host, vcpus).shares_cores)
        result_warn(session->result,
                    "The %u-vCPU rows have too few cores for each vCPU to have one to itself, so "
                    "one thread's mitigation may slow another.",
                    vcpus);
}

int io_job_run(struct io_job *job, const char *qemu)
{
    struct qemu_build build = qemu_inspect(qemu);
    struct method *method = &job->session->result->method;
    struct pinning first = cpus_plan(&job->session->env.host, job->cases[0].what.vcpus);
    struct texts others = {0};

    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &first.rest))
            PUSH(others, textf("%zu", cpu));
    method->other_cpus = texts_join(&others, ",");
    for (size_t i = 0; i < job->count; i++) {
        struct source *source = &job->sources[i];

        job->cases[i].what.qemu = build;
        open_source(job, source, &job->cases[i]);
        warn_of_crowding(job->session, job->cases[i].what.vcpus);
        if (job->cases[i].what.workload->device == DEVICE_USER && build.lacks_user_net)
            subject_set_status(source->subjects.items[0], ROW_UNAVAILABLE,
                               "this QEMU was built without user-mode networking", source->named);
    }
    int status = job->guest->run(job);
    method->interval_basis = textf("%s of QEMU", method->interval_basis);
    return status;
}

void io_derive(const struct subject *subject, size_t entry, struct series *launches)
{
    const struct ledger *ledger = &subject->launch_data->ledger;
    const struct counts *counts = &ledger->counts[ledger->pairs[entry].treatment];

    size_t last = launches[CYCLES].count - 1;
    double cycles = launches[CYCLES].items[last], cost = launches[COST].items[last];
    PUSH(launches[RATE], subject->session->env.host.tsc_hz / cycles);
    PUSH(launches[RATE_CHANGE], -100 * cost / cycles);
    PUSH(launches[EXITS_PER_OP], (double)counts->user_exits / (double)counts->iterations);
}
