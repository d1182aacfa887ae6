/* `watch`: how often the VMs that are running now exit to userspace. */
#include "bench/explain/watch/watch.h"
#include "bench/explain/records/records.h"
#include "bench/measure/session.h"

#define DEFAULT_SECONDS 10

struct options {
    struct watch_options watch;
};

static int run(struct call *call)
{
    struct options *own = call->own;

    own->watch.seconds = call->request.seconds > 0 ? call->request.seconds : DEFAULT_SECONDS;
    call->session->env.site = call->request.site;
    TRY(host_read(&call->session->env.host, -1));
    return watch_run(call, &own->watch);
}

static const struct option_spec options[] = {
    {"pid", "LIST", "only these processes, and those below them", parse_wholes, AT(watch.pids), 1,
     INT32_MAX},
    {"qmp", "SOCKET", "a QEMU's monitor; needs no root", parse_list, AT(watch.sockets)},
    {"domain", "LIST", "libvirt's VMs, through virsh", parse_list, AT(watch.domains)},
    {"source", "NAME", "debugfs, or tracepoint for the reasons too", parse_text, AT(watch.source)},
    {"names", NULL, "record the names that the VMs were started with", parse_flag, AT(watch.names)},
    {0},
};

COMMAND(.name = "watch", .example = "watch --time=60 --names --save=web1.watch.json",
        .usage = "watch [OPTIONS]", .summary = "userspace exits a second of running VMs",
        .group = GROUP_EXPLAIN, .rank = 70, .unfit_formats = "tap benchmark-action",
        .traits = COMMAND_STARTS_PROCESSES, .shared_options = "time label", .options = options,
        .options_size = sizeof(struct options), .measures = &watch_kind, .run = run);
