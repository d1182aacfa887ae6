/* Times tcp-loopback before a run's first barrier and after its last. */
#include "bench/measure/figures/figures.h"
#include "bench/measure/run.h"

#define READING_SECONDS 0.25
enum { READINGS = 3 }; /* that must all show it, since a neighbour can slow one */

/* Resolving a name runs nothing. A user's file is no barrier, and would have to be built. */
static bool plans_a_barrier(const struct session *session, const char *const *defaults)
{
    SCOPED_POINTER(struct plan) plan = allocate(1, sizeof(*plan));
    bool found = false;

    QUIETLY(plan_name(plan, session->request, defaults));
    for (size_t i = 0; i < plan->count; i++) {
        struct mitigation *one = &plan->entries[i].mitigation;
        if (!strpbrk(one->name, "./:+") &&
            !QUIETLY(mitigation_resolve(one, one->name, &session->env)))
            found |= (one->flags & SEQUENCE_GATED) != 0;
    }
    return found;
}

static int read_loopback(const struct lasting *lasting, struct result **reading)
{
    struct auxiliary_run run = {.site = "vmm",
                                .exits = (const char *[]){"tcp-loopback", NULL},
                                .mitigations = NO_NAMES,
                                .seconds = READING_SECONDS};

    return QUIETLY(lasting->run(lasting->session, run, reading));
}

int lasting_begin(struct lasting *lasting, const char *const *defaults)
{
    const struct session *session = lasting->session;
    uint64_t launches = session->request->launches;

    if (session->env.host.emulated || (launches && launches < ENOUGH_LAUNCHES) ||
        !plans_a_barrier(session, defaults))
        return STATUS_OK;
    return read_loopback(lasting, &lasting->before);
}

int lasting_end(const struct lasting *lasting)
{
    const struct session *session = lasting->session;
    const struct result *before = lasting->before;
    const struct lasting_effect *seen = &session->result->tcp_loopback;
    bool is_slower = before != NULL;

    for (int i = 0; i < READINGS && is_slower; i++) {
        struct result *after;
        TRY(read_loopback(lasting, &after));
        is_slower = after && has_lasting_effect(session->result, before->rows.items[0],
                                                after->rows.items[0]);
    }
    if (is_slower)
        result_warn(session->result,
                    "Loopback TCP has stayed %.0f%% slower since the first barrier, which no row "
                    "includes. A reboot may undo that.",
                    100 * (seen->after.value / seen->before.value - 1));
    return STATUS_OK;
}
