/* Counts events over whole blocks. */
#include "bench/measure/exits.h"

enum { IDLE_READINGS = 8 };

int counter_check(int fd)
{
    if (perf_read(fd, &(uint64_t){0}))
        return STATUS_OK;
    close(fd);
    return UNAVAILABLE("the PMU has no counter free for it; name fewer at a time");
}

/* They stay open until the last has been tried, because they compete for the PMU's counters. */
int counters_choose(struct session *session)
{
    SCOPED(descriptors) fds = {0};
    int status = STATUS_OK;

    EACH(name, session->request->counters) {
        struct perf_event event;
        int fd = -1;
        if (!status)
            status = perf_find(&session->env.host, name, &event);
        if (!status)
            status = perf_open(event, 0, -1, &fd);
        if (!status)
            status = counter_check(fd);
        if (!status) {
            PUSH(fds, fd);
            session->counters[session->counter_count++] = (struct counter){name, event};
        } else if (status == STATUS_UNAVAILABLE) {
            result_warn(session->result, "The counter %s is left out: %s.", name, error_text());
            status = STATUS_OK;
        }
    }
    EACH(fd, fds) {
        close(fd);
    }
    return status;
}

void perf_counters_start(struct perf_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        perf_read(counters->fds[i], &counters->before[i]);
}

int perf_counters_open(struct perf_counters *counters, const struct session *session,
                       struct testbed *testbed)
{
    counters->count = session->counter_count;
    for (size_t i = 0; i < counters->count; i++) {
        TRY(perf_open(session->counters[i].event, 0, -1, &counters->fds[i]));
        counters->overhead[i] = UINT64_MAX;
    }
    for (int reading = 0; reading < IDLE_READINGS && counters->count; reading++) {
        perf_counters_start(counters);
        TRY(testbed_idle(testbed));
        for (size_t i = 0; i < counters->count; i++) {
            uint64_t now;
            if (perf_read(counters->fds[i], &now))
                counters->overhead[i] = LEAST(counters->overhead[i], now - counters->before[i]);
        }
    }
    return STATUS_OK;
}

void perf_counters_stop(const struct perf_counters *counters, struct block *block)
{
    for (uint32_t i = 0; i < counters->count; i++) {
        uint64_t now;
        if (!perf_read(counters->fds[i], &now) || block->block_plan.direct)
            continue;
        int64_t events = (int64_t)(now - counters->before[i] - counters->overhead[i]);
        block_set(block, CHANNEL_COUNTER + i, events * HUNDREDTHS / BLOCK_EXITS);
    }
}
