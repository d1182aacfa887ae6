/* The rows of our own polling guest. */
#include "bench/measure/figures/figures.h"
#include "bench/qemu/io/slices.h"

enum { DEFAULT_SECONDS = 20 };
/* Most of the time goes to the rows in which a mitigation runs and can be seen. */
enum { TELLING_WEIGHT = 6, TELLING_LAUNCHES = 2 * ENOUGH_LAUNCHES };

static const struct workload workloads[] = {
    {"disk-read", "disk-read", DEVICE_DISK}, {"disk-write", "disk-write", DEVICE_DISK},
    {"net-user", "net", DEVICE_USER},        {"net-tap", "net", DEVICE_TAP},
    {"net-vhost", "net", DEVICE_VHOST},      {0},
};

static void open_source(struct io_job *job, struct source *source, const struct io_case *what)
{
    const struct host *host = &job->session->env.host;
    bool telling = !what->ioeventfd && io_has_room(host, what->vcpus);

    source->label = textf("%s/%uvcpu/%s", what->workload->name, what->vcpus,
                          what->ioeventfd ? "evfd" : "no-evfd");
    source->launch = io_launch;
    source->timeout = host->timeout * 5;
    source->weight = telling ? TELLING_WEIGHT : 1;
    source->launches = telling ? TELLING_LAUNCHES : ENOUGH_LAUNCHES;
    struct subject *subject = io_open_rows(job->session, source, what);
    subject->derive = io_derive;
    subject->expected.slack = what->vcpus;
}

static int run(struct io_job *job, struct error *error)
{
    struct session *session = job->session;
    double seconds = session->request->seconds > 0 ? session->request->seconds : DEFAULT_SECONDS;
    int status =
        launches_run(session, job->sources, job->count, (struct budget){.seconds = seconds}, error);

    for (size_t i = 0; i < job->count; i++)
        if (job->cases[i].received < job->cases[i].sent / 10 * 9)
            result_warn(session->result,
                        "%s lost over a tenth of its packets, so its rate is the receiver's limit.",
                        job->sources[i].label);
    return status;
}

const struct io_guest builtin_io_guest = {"builtin", workloads, false, NULL, open_source, run};
