/* Maps and reads a perf event's ring buffer, as perf_event_open(2) lays it out. */
#include "bench/explain/watch/ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { PAGE = 4096, DATA_SIZE = 32 * PAGE };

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

int ring_open(struct ring *ring, struct perf_event event, int cpu, struct error *error)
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
        return FAIL(error, STATUS_USAGE, "CPU %d is offline", cpu);
    if (ring->fd < 0)
        return FAIL(error, STATUS_UNAVAILABLE, "perf_event_open needs root or CAP_PERFMON (%s)",
                    strerror(errno));
    ring->pages = mmap(NULL, PAGE + DATA_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (ring->pages != MAP_FAILED)
        return STATUS_OK;
    error_set(error, "perf's buffer cannot be mapped (%s); raise `ulimit -l`", strerror(errno));
    close(ring->fd);
    return STATUS_UNAVAILABLE;
}

static void copy_out(const struct ring *ring, uint64_t position, void *to, size_t size)
{
    size_t at = position % DATA_SIZE, first = LEAST(size, DATA_SIZE - at);

    memcpy(to, ring->pages + PAGE + at, first);
    memcpy((uint8_t *)to + first, ring->pages + PAGE, size - first);
}

void ring_drain(struct ring *ring, ring_visitor *visit, void *self)
{
    struct perf_event_mmap_page *control = (struct perf_event_mmap_page *)ring->pages;
    uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    struct record record;

    for (uint64_t at = control->data_tail; at < head; at += record.header.size) {
        copy_out(ring, at, &record, sizeof(record));
        if (record.header.type == PERF_RECORD_SAMPLE)
            visit(self, (pid_t)record.sample.pid, record.sample.fields,
                  LEAST(record.sample.size, sizeof(record.sample.fields)));
        if (record.header.type == PERF_RECORD_LOST)
            ring->lost += record.lost.count;
    }
    __atomic_store_n(&control->data_tail, head, __ATOMIC_RELEASE);
}

void ring_close(struct ring *ring)
{
    munmap(ring->pages, PAGE + DATA_SIZE);
    close(ring->fd);
}
