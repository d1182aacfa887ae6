/* Counts the kvm_userspace_exit tracepoint on every CPU, and so sees a VM's whole life. */
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "bench/explain/watch/watch.h"
#include "bench/measure/perf.h"

#define EVENT "kvm:kvm_userspace_exit"

enum { PAGE = 4096, DATA_SIZE = 32 * PAGE };

/* Every hit of a tracepoint on one CPU, as perf_event_open(2) lays it out. */
struct ring {
    int fd; /* readable when a good part of the buffer has filled */
    uint8_t *pages;
};

struct record {
    struct perf_event_header header;
    union {
        struct {
            uint32_t pid, thread, size;
            uint8_t fields[64];
        } sample;
        struct {
            uint64_t id, count;
        } lost;
    };
};

/* STATUS_USAGE if the CPU is offline. */
static int ring_open(struct ring *ring, struct perf_event event, int cpu)
{
    struct perf_event_attr attributes = {.size = sizeof(attributes),
                                         .type = event.type,
                                         .config = event.config,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_RAW,
                                         .watermark = 1,
                                         .wakeup_watermark = DATA_SIZE / 4};

    *ring = (struct ring){
        .fd = (int)syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)};
    if (ring->fd < 0 && (errno == ENODEV || errno == EINVAL))
        return REFUSE("CPU %d is offline", cpu);
    if (ring->fd < 0)
        return UNAVAILABLE("perf_event_open needs root or CAP_PERFMON (%s)", strerror(errno));
    ring->pages = mmap(NULL, PAGE + DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (ring->pages != MAP_FAILED)
        return STATUS_OK;
    error_set("perf's buffer cannot be mapped (%s); raise `ulimit -l`", strerror(errno));
    close(ring->fd);
    return STATUS_UNAVAILABLE;
}

static void copy_out(const struct ring *ring, uint64_t position, void *to, size_t size)
{
    size_t at = position % DATA_SIZE, first = LEAST(size, DATA_SIZE - at);

    memcpy(to, ring->pages + PAGE + at, first);
    memcpy((uint8_t *)to + first, ring->pages + PAGE, size - first);
}

struct process {
    pid_t pid;
    struct watched *vm; /* NULL if it is not wanted */
    uint64_t count;
    bool gone;
};

static LIST(struct ring) rings;
static LIST(struct process *) processes;
static struct index by_pid;
static size_t reason_at, error_at; /* in an event's record */
static uint64_t lost;              /* exits that a full buffer dropped */
static double drained;             /* when the buffers were last empty */

static struct process *process_of(struct watch *watch, pid_t pid, bool is_new)
{
    static struct process *latest;

    if (latest && latest->pid == pid && !latest->gone)
        return latest;
    struct process **place = (struct process **)index_slot(&by_pid, textf("%d", pid));
    if (*place && !(*place)->gone)
        return latest = *place;
    struct process *process = *place = duplicate(&(struct process){.pid = pid}, sizeof(*process));
    PUSH(processes, process);
    if (pid > 0)
        process->vm = watched_process(watch, pid, tracepoint_source.name);
    if (process->vm) {
        process->vm->began_late = is_new;
        process->vm->vcpus = process_vcpus(watch->host, pid);
        watched_count(process->vm, 0, drained);
    }
    return latest = process;
}

/* fields is the event's record, as its format file describes it. */
static void visit(struct watch *watch, pid_t pid, const uint8_t *fields, size_t size)
{
    struct process *process = process_of(watch, pid, true);
    uint32_t reason;
    int32_t failure;

    process->count++;
    if (!process->vm || MOST(reason_at, error_at) + sizeof(reason) > size)
        return;
    memcpy(&reason, fields + reason_at, sizeof(reason));
    memcpy(&failure, fields + error_at, sizeof(failure));
    /* A call that failed leaves the reason of the one before. */
    process->vm->reasons[failure < 0 ? KVM_EXIT_INTR : LEAST(reason, WATCHED_REASONS - 1)]++;
}

static void drain(struct watch *watch, const struct ring *ring)
{
    struct perf_event_mmap_page *control = (struct perf_event_mmap_page *)ring->pages;
    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    struct record record;

    for (uint64_t at = control->data_tail; at < head; at += record.header.size) {
        copy_out(ring, at, &record, sizeof(record));
        if (record.header.type == PERF_RECORD_SAMPLE)
            visit(watch, (pid_t)record.sample.pid, record.sample.fields,
                  LEAST(record.sample.size, sizeof(record.sample.fields)));
        if (record.header.type == PERF_RECORD_LOST)
            lost += record.lost.count;
    }
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

static int by_number(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* A VM that is idle throughout must be listed too. */
static void find_running(struct watch *watch)
{
    struct texts ids = folder_names("/proc", "[0-9]*");

    SORT(ids, by_number);
    EACH(id, ids) {
        pid_t pid = (pid_t)strtol(id, NULL, 10);

        if (process_vcpus(watch->host, pid))
            process_of(watch, pid, false);
    }
}

static int open_source(struct watch *watch)
{
    struct perf_event event;

    reason_at = perf_field_offset(watch->host, EVENT, "reason");
    error_at = perf_field_offset(watch->host, EVENT, "errno");
    if (perf_find(watch->host, EVENT, &event) || !reason_at || !error_at)
        return UNAVAILABLE(
            "the tracepoint needs root, and tracefs (mount -t tracefs none /sys/kernel/tracing)");
    for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
        struct ring ring;
        int status = ring_open(&ring, event, cpu);
        if (status == STATUS_USAGE)
            continue;
        TRY(status);
        PUSH(rings, ring);
        PUSH(watch->wakers, ((struct pollfd){ring.fd, POLLIN, 0}));
    }
    if (!rings.count)
        return UNAVAILABLE("perf_event_open refuses the tracepoint on every CPU");
    drained = seconds_now();
    find_running(watch);
    return STATUS_OK;
}

static void attend(struct watch *watch)
{
    double now = seconds_now();

    EACH(ring, rings) {
        drain(watch, &ring);
    }
    drained = now;
}

static void sample(struct watch *watch)
{
    attend(watch);
    EACH(process, processes) {
        if (process->gone)
            continue;
        process->gone = getpgid(process->pid) < 0 && errno == ESRCH;
        if (process->gone)
            attend(watch);
        if (!process->vm)
            continue;
        if (process->gone)
            watched_end(process->vm, process->count, drained);
        else
            watched_count(process->vm, process->count, drained);
        if (lost)
            process->vm->note = textf(
                "the count may be low: %lu exits of all VMs together came too fast to be read",
                lost);
    }
}

static void close_source(void)
{
    EACH(ring, rings) {
        munmap(ring.pages, PAGE + DATA_SIZE);
        close(ring.fd);
    }
}

const struct count_source tracepoint_source = {"tracepoint", open_source, attend, sample,
                                               close_source};
