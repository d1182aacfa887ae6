/* Counts the kvm_userspace_exit tracepoint on every CPU, and so sees a VM's whole life. */
#include <dirent.h>
#include <linux/kvm.h>
#include <sys/sysinfo.h>

#include "bench/explain/watch/processes.h"
#include "bench/explain/watch/ring.h"

#define EVENT "kvm:kvm_userspace_exit"

struct process {
    pid_t pid;
    struct watched *vm; /* NULL if it is not wanted */
    uint64_t count;
    bool gone;
};

struct tracer {
    struct watch *watch;
    LIST(struct ring *) rings;
    LIST(struct process *) processes;
    struct index by_pid;
    struct process *latest;
    size_t reason_at, error_at; /* in an event's record */
    double drained;             /* when the buffers were last empty */
};

static struct process *process_of(struct tracer *self, pid_t pid, bool is_new)
{
    if (self->latest && self->latest->pid == pid && !self->latest->gone)
        return self->latest;
    struct process **place = (struct process **)index_slot(&self->by_pid, textf("%d", pid));
    if (*place && !(*place)->gone)
        return self->latest = *place;
    struct process *process = *place = duplicate(&(struct process){.pid = pid}, sizeof(*process));
    PUSH(self->processes, process);
    if (pid > 0 && process_is_wanted(self->watch, pid) &&
        !watch_has(self->watch, pid, tracepoint_source.name)) {
        process->vm =
            watched_new(self->watch, process_name(self->watch, pid), tracepoint_source.name);
        process->vm->pid = pid;
        process->vm->wanted_as = process_is_wanted(self->watch, pid);
        process->vm->began_late = is_new;
        process->vm->vcpus = process_vcpus(self->watch->host, pid);
        watched_count(process->vm, 0, self->drained);
    }
    return self->latest = process;
}

static void visit(void *argument, pid_t pid, const uint8_t *fields, size_t size)
{
    struct tracer *self = argument;
    struct process *process = process_of(self, pid, true);
    uint32_t reason;
    int32_t failure;

    process->count++;
    if (!process->vm || MOST(self->reason_at, self->error_at) + sizeof(reason) > size)
        return;
    memcpy(&reason, fields + self->reason_at, sizeof(reason));
    memcpy(&failure, fields + self->error_at, sizeof(failure));
    /* A call that failed leaves the reason of the one before. */
    process->vm->reasons[failure < 0 ? KVM_EXIT_INTR : LEAST(reason, WATCHED_REASONS - 1)]++;
}

/* A VM that is idle throughout must be listed too. */
static void find_running(struct tracer *self)
{
    DIR *processes = opendir("/proc");

    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && process_vcpus(self->watch->host, pid))
            process_of(self, pid, false);
    }
    if (processes)
        closedir(processes);
}

static int open_source(struct count_source *source, struct watch *watch,
                       const struct texts *targets, struct error *error)
{
    struct tracer *self = source->self = allocate(1, sizeof(*self));
    struct perf_event event;

    (void)targets;
    self->watch = watch;
    self->reason_at = perf_field_offset(watch->host, EVENT, "reason");
    self->error_at = perf_field_offset(watch->host, EVENT, "errno");
    if (perf_find(watch->host, EVENT, &event, error) || !self->reason_at || !self->error_at)
        return FAIL(
            error, STATUS_UNAVAILABLE,
            "the tracepoint needs root, and tracefs (mount -t tracefs none /sys/kernel/tracing)");
    for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
        struct ring ring;
        int status = ring_open(&ring, event, cpu, error);
        if (status == STATUS_USAGE)
            continue;
        TRY(status);
        PUSH(self->rings, duplicate(&ring, sizeof(ring)));
        PUSH(source->wakers, ring.fd);
    }
    if (!self->rings.count)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "perf_event_open refuses the tracepoint on every CPU");
    self->drained = seconds_now();
    find_running(self);
    return STATUS_OK;
}

static void attend(struct count_source *source, struct watch *watch)
{
    struct tracer *self = source->self;
    double now = seconds_now();

    (void)watch;
    EACH(ring, self->rings) {
        ring_drain(ring, visit, self);
    }
    self->drained = now;
}

static void sample(struct count_source *source, struct watch *watch)
{
    struct tracer *self = source->self;
    uint64_t lost = 0;

    attend(source, watch);
    EACH(ring, self->rings) {
        lost += ring->lost;
    }
    EACH(process, self->processes) {
        if (process->gone)
            continue;
        process->gone = getpgid(process->pid) < 0 && errno == ESRCH;
        if (process->gone)
            attend(source, watch);
        if (process->vm)
            (process->gone ? watched_end : watched_count)(process->vm, process->count,
                                                          self->drained);
        if (process->vm && lost)
            process->vm->note = textf(
                "the count may be low: %lu exits of all VMs together came too fast to be read",
                lost);
    }
}

static void close_source(struct count_source *source)
{
    struct tracer *self = source->self;

    EACH(ring, self->rings) {
        ring_close(ring);
    }
}

const struct count_source_type tracepoint_source = {"tracepoint", open_source, attend, sample,
                                                    close_source};
