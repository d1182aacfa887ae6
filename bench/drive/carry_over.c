/* Times the plain exit around a run. */
#include "bench/drive/carry_over.h"

#include <stdlib.h>

#include "bench/analysis/summarise.h"
#include "bench/drive/exits.h"

#define PLAIN_SECONDS 0.3

bool carry_over_matters(const struct session *session)
{
    static const char *const barriers[] = {"ibpb", "l1d-flush", "auto", NULL};
    const struct request *request = session->request;
    const struct host *host = &session->setting.host;
    bool asked = !request->mitigations.count || texts_have(&request->mitigations, "all");
    EACH(name, request->mitigations) {
        asked |= is_one_of(name, barriers);
    }
    bool possible = host->cpu.features & (FEATURE_IBPB | FEATURE_FLUSH_L1D) || request->unverified;
    bool has_verdicts = !request->launches || request->launches >= ENOUGH_LAUNCHES;
    return asked && possible && has_verdicts && !host->emulated;
}

struct session *time_plain_exit(const struct session *session, const struct abi_exit *exit)
{
    struct {
        struct session session;
        struct request request;
    } *own = allocate(1, sizeof(*own));
    struct error ignored;
    own->request = (struct request){.site = session->request->site,
                                    .seconds = PLAIN_SECONDS,
                                    .seed = session->request->seed,
                                    .cpu = session->request->cpu};
    own->session.request = &own->request;
    own->session.setting = session->setting;
    own->session.setting.image.file = (struct bytes){
        duplicate(session->setting.image.file.data, session->setting.image.file.size),
        session->setting.image.file.size};
    own->session.result = result_new("measure");
    size_t index = (size_t)(exit - session->setting.image.exits);
    const struct abi_exit *same = &own->session.setting.image.exits[index];
    /* Whatever goes wrong here goes wrong in the run too, which says so. */
    if (!session_plan(&own->session, (const char *[]){NULL}, &ignored))
        session_conclude(&own->session,
                         exits_measure(&own->session, &same, &(bool){false}, 1, &ignored),
                         &ignored);
    return &own->session;
}
