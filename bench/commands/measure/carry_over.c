/* Times the plain exit around a run. */
#include "bench/commands/measure/carry_over.h"

#include "bench/figures/summarise.h"
#include "bench/sources/auxiliary_run.h"

#define PLAIN_SECONDS 0.3

bool carry_over_matters(const struct session *session)
{
    static const char *const barriers[] = {"ibpb", "l1d-flush", "auto", NULL};
    const struct request *request = session->request;
    const struct host *host = &session->env.host;
    bool asked = !request->mitigations.count || texts_have(&request->mitigations, "all");
    EACH(name, request->mitigations) {
        asked |= is_one_of(name, barriers);
    }
    bool possible = host->cpu.features & (FEATURE_IBPB | FEATURE_FLUSH_L1D) || request->unverified;
    bool has_verdicts = !request->launches || request->launches >= ENOUGH_LAUNCHES;
    return asked && possible && has_verdicts && !host->emulated;
}

int time_plain_exit(const struct session *session, const struct exit_type *exit,
                    struct result **result)
{
    struct auxiliary_run run = {.site = session->request->site->name,
                                .exits = (const char *[]){exit->name, NULL},
                                .mitigations = NO_NAMES,
                                .seconds = PLAIN_SECONDS};

    return auxiliary_run(session, run, result, &(struct error){0});
}
