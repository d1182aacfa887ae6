/* Samples the sources of a watch for its time, and makes its result. */
#include <sys/sysinfo.h>

#include "bench/compare/turns/proc.h"
#include "bench/explain/watch/tally.h"
#include "bench/import/read.h"
#include "bench/measure/describe.h"
#include "bench/report/formats.h"

#define LEAST_STEPS 5
#define STEP_SECONDS_A_VM 0.003 /* keeps a watch of very many below 1% of a core */
#define MOST_TIMEOUT 3

#define OPEN_SCREEN "\033[?1049h"
#define CLEAR_SCREEN "\033[H\033[J"
#define CLOSE_SCREEN "\033[?1049l"

struct watcher {
    struct call *call;
    struct watch watch;
    LIST(const struct count_source *) sources; /* only the last can be one that finds VMs itself */
    struct watch_body *body;
};

static int open_source(struct watcher *watcher, const struct count_source *source)
{
    int status = source->open(&watcher->watch);

    if (status) {
        watcher->watch.wakers.count = 0;
        if (source->close)
            source->close();
        return status;
    }
    PUSH(watcher->sources, source);
    PUSH(watcher->body->sources, source->name);
    return STATUS_OK;
}

/* debugfs comes first, because it costs the VMs nothing. */
static int open_best(struct watcher *watcher, const char *wanted)
{
    const struct count_source *const sources[] = {&debugfs_source, &tracepoint_source};
    const char *reasons = NULL;

    for (size_t i = 0; i < COUNT(sources); i++) {
        if (wanted && !same_text(wanted, sources[i]->name))
            continue;
        if (open_source(watcher, sources[i]) == STATUS_OK)
            return STATUS_OK;
        remark(&reasons, "%s", error_text());
    }
    if (!reasons)
        return REFUSE("bad --source=%s: give debugfs or tracepoint", wanted);
    return UNAVAILABLE("no count of exits can be read: %s. Without root, name a QEMU with "
                       "--qmp=SOCKET, or libvirt's VMs with --domain=LIST",
                       reasons);
}

static int open_sources(struct watcher *watcher)
{
    const struct watch_options *own = watcher->watch.options;

    if (own->sockets.count)
        TRY(open_source(watcher, &qmp_source));
    if (own->domains.count)
        TRY(open_source(watcher, &libvirt_source));
    if (!watcher->sources.count || own->pids.count || own->source)
        return open_best(watcher, own->source);
    return STATUS_OK;
}

static const struct count_source *last_source(const struct watcher *watcher)
{
    return watcher->sources.items[watcher->sources.count - 1];
}

static void wait_until(struct watcher *watcher, double deadline)
{
    struct watch *watch = &watcher->watch;

    for (double left; (left = deadline - seconds_now()) > 0 && !interrupt_pending();)
        if (poll(watch->wakers.items, watch->wakers.count, (int)ceil(1000 * left)) > 0)
            last_source(watcher)->attend(watch);
}

static void show_so_far(const struct watcher *watcher, struct result result)
{
    struct watch_body body = *watcher->body;

    scratch_begin();
    result.body = &body;
    watch_describe(&watcher->watch, &body);
    fputs(CLEAR_SCREEN, stdout);
    QUIETLY(format_write(watcher->call->format, &result, false, stdout));
    fflush(stdout);
    scratch_end();
}

static void follow(struct watcher *watcher, double seconds)
{
    struct result *result = watcher->call->session->result;
    bool is_live = !watcher->watch.options->is_background && isatty(STDOUT_FILENO) &&
                   format_is_text(watcher->call->format);
    double start = seconds_now(), step = fmin(1, seconds / LEAST_STEPS);
    double steps =
        fmax(round(seconds / fmax(step, STEP_SECONDS_A_VM * (double)watcher->watch.vms.count)), 2);

    if (is_live)
        fputs(OPEN_SCREEN, stdout);
    for (int done = 1; !watcher->watch.is_ending; done++) {
        wait_until(watcher, start + seconds * done / steps);
        watcher->watch.is_ending =
            done == steps || interrupt_pending() || seconds_now() >= start + seconds;
        EACH(source, watcher->sources) {
            source->sample(&watcher->watch);
        }
        result->method.seconds = seconds_now() - start;
        if (is_live)
            show_so_far(watcher, *result);
    }
    if (is_live)
        fputs(CLOSE_SCREEN, stdout);
}

static double switches_so_far(const struct host *host)
{
    const char *count = proc_text(textf("%s/proc/stat", host->root), "ctxt ");

    return count[0] ? strtod(count, NULL) : NAN;
}

static struct descriptors count_on_each_cpu(const struct host *host, const char *name,
                                            bool is_in_user_mode)
{
    struct descriptors counters = {0};
    struct perf_event event;

    if (QUIETLY(perf_find(host, name, &event)))
        return counters;
    event.is_in_user_mode = is_in_user_mode;
    for (int cpu = 0, fd; cpu < get_nprocs_conf(); cpu++)
        if (!QUIETLY(perf_open(event, -1, cpu, &fd)))
            PUSH(counters, fd);
    return counters;
}

static double finish_count(const struct descriptors *counters)
{
    double sum = counters->count ? 0 : NAN;
    uint64_t count;

    EACH(fd, *counters) {
        sum += perf_read(fd, &count) ? (double)count : NAN;
        close(fd);
    }
    return sum;
}

/* Also finds how often the whole host enters the kernel and switches tasks meanwhile. */
static void follow_with_host(struct watcher *watcher)
{
    const struct host *host = watcher->watch.host;
    struct descriptors calls = {0}, faults = {0};

    /* Counting the entries needs root, and slows each system call a little. */
    if (watcher->watch.options->is_background) {
        calls = count_on_each_cpu(host, "raw_syscalls:sys_enter", false);
        faults = count_on_each_cpu(host, "page-faults", true);
    }
    double switches = switches_so_far(host), start = seconds_now();
    follow(watcher, watcher->watch.options->seconds);
    double seconds = seconds_now() - start;
    watcher->body->switches_per_second = (switches_so_far(host) - switches) / seconds;
    watcher->body->faults_per_second = finish_count(&faults) / seconds;
    watcher->body->system_calls_per_second = finish_count(&calls) / seconds;
}

/* What was named and could not be counted is a failure, and never a rate of 0. */
static int conclude(struct watcher *watcher)
{
    const struct watch_options *own = watcher->watch.options;
    struct watch *watch = &watcher->watch;
    bool any_counted = false;

    EACH(pid, own->pids) {
        bool seen = false;
        EACH(vm, watch->vms) {
            seen |= vm->wanted_as == pid || vm->pid == strtol(pid, NULL, 0);
        }
        if (!seen)
            watched_new(watch, pid, last_source(watcher)->name)->trouble =
                "no VM ran in this process or below it";
    }
    watch_describe(watch, watcher->body);
    EACH(row, watcher->body->rows) {
        any_counted |= row->status == ROW_OK;
    }
    EACH(row, watcher->body->rows) {
        bool is_by_qmp = same_text(row->source, qmp_source.name);
        bool was_named = row->pid == NO_COUNT || is_by_qmp;
        if (row->status != ROW_OK && (was_named || !any_counted))
            return FAIL(is_by_qmp ? STATUS_FAILED : STATUS_UNAVAILABLE, "%s was not counted: %s",
                        row->vm, row->reason);
    }
    return STATUS_OK;
}

static int watch_all(struct watcher *watcher)
{
    struct session *session = watcher->call->session;
    double seconds = watcher->watch.options->seconds;

    struct result *result = describe_run(session, &watch_kind);
    /* What would distort a cost does not distort a count. */
    result->warnings.count = 0;
    watcher->body = watch_of(result);
    watcher->watch.host = &session->env.host;
    watcher->watch.timeout = session->env.host.emulated ? session->env.host.timeout
                                                        : fmin(fmax(seconds, 1), MOST_TIMEOUT);
    watcher->body->online_cpus = session->env.host.online_cpus;
    int status = open_sources(watcher);
    if (status && !watcher->watch.options->is_background)
        return status;
    EACH(socket, watcher->watch.skipped) {
        result_warn(result,
                    "The socket %s is left out, because its process is counted already. If it is "
                    "another VM's, watch as root.",
                    socket);
    }
    const char *obstacle = error_text();
    follow_with_host(watcher);
    session->complete = !watcher->watch.options->is_background;
    result->partial = interrupt_pending();
    status = status ? FAIL(status, "%s", obstacle) : conclude(watcher);
    return result->partial ? STATUS_INTERRUPTED : status;
}

int watch_run(struct call *call, const struct watch_options *own)
{
    struct watcher watcher = {.call = call, .watch.options = own};
    int status = watch_all(&watcher);

    EACH(source, watcher.sources) {
        if (source->close)
            source->close();
    }
    return status;
}
