/* Counts events over whole blocks. */
#include "bench/drive/counters.h"

#include <unistd.h>

enum { IDLE_READINGS = 8 };

int counters_choose(struct session *session, struct error *error)
{
    EACH(name, session->request->counters) {
        struct perf_event event;
        int fd, status = perf_find(&session->setting.host, name, &event, error);
        if (!status)
            status = perf_open(event, 0, &fd, error);
        if (status == STATUS_UNAVAILABLE) {
            result_warn(session->result, "The counter %s is left out: %s.", name, error->text);
            continue;
        }
        TRY(status);
        close(fd);
        session->counters[session->counter_count++] = (struct counter){name, event};
    }
    return STATUS_OK;
}

void meter_start(struct meter *meter)
{
    for (size_t i = 0; i < meter->count; i++)
        perf_read(meter->fds[i], &meter->before[i]);
}

int meter_open(struct meter *meter, const struct session *session, struct rig *rig,
               struct error *error)
{
    meter->count = session->counter_count;
    for (size_t i = 0; i < meter->count; i++) {
        TRY(perf_open(session->counters[i].event, 0, &meter->fds[i], error));
        meter->overhead[i] = UINT64_MAX;
    }
    for (int reading = 0; reading < IDLE_READINGS && meter->count; reading++) {
        meter_start(meter);
        TRY(rig_idle(rig, error));
        for (size_t i = 0; i < meter->count; i++) {
            uint64_t now;
            if (perf_read(meter->fds[i], &now))
                meter->overhead[i] = LEAST(meter->overhead[i], now - meter->before[i]);
        }
    }
    return STATUS_OK;
}

void meter_stop(const struct meter *meter, struct block *block)
{
    for (uint32_t i = 0; i < meter->count; i++) {
        uint64_t now;
        if (!perf_read(meter->fds[i], &now) || block->turn.direct)
            continue;
        int64_t events = (int64_t)(now - meter->before[i] - meter->overhead[i]);
        block_set(block, CHANNEL_COUNTER + i, events * HUNDREDTHS / BLOCK_EXITS);
    }
}
