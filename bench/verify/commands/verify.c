/* `verify`: does each mitigation make the CPU forget what it is meant to? */
#include "bench/cli/command.h"
#include "bench/measure/describe.h"
#include "bench/verify/findings.h"

/* A barrier has a row for each route and a file for each probe, and one effect is enough. */
static int conclude(const struct findings *findings, const struct mitigation *mitigation)
{
    const char *name = mitigation->name, *reason = "";
    bool shown = false, absent = false, probed = false;
    EACH(found, findings->rows) {
        if (!same_text(found->row.key.mitigation, name))
            continue;
        shown |= found->row.finding.effect == EFFECT_SHOWN;
        absent |= found->row.finding.effect == EFFECT_ABSENT;
        probed |= found->row.status == ROW_OK;
        reason = found->row.reason;
    }
    if (absent && !shown)
        return FAIL(STATUS_FINDING, "the effect of %s is absent on this CPU", name);
    if (!probed)
        return UNAVAILABLE("%s cannot be verified on this host: %s", name, reason);
    return STATUS_OK;
}

static int run(struct call *call)
{
    struct session *session = call->session;
    TRY(session_open(session));
    TRY(session_plan(session, probed_mitigations));
    struct findings *findings = findings_of(describe_run(session, &verify_kind));
    TRY(describe_kernel_barrier(session));
    TRY(findings_gather(session, findings));
    int status = STATUS_OK;
    session->complete = true;
    for (size_t i = 0; i < session->plan.count && status != STATUS_FINDING; i++) {
        const struct plan_entry *entry = &session->plan.entries[i];
        int own = entry->named ? conclude(findings, &entry->mitigation) : STATUS_OK;
        status = own ? own : status;
    }
    return status;
}

COMMAND(.name = "verify", .example = "verify --mitigation=bhb-short,rsb-fill",
        .usage = "verify [OPTIONS]", .summary = "does each mitigation do what it is for?",
        .group = GROUP_VERIFY, .rank = 30, .unfit_formats = TRACKERS,
        .traits = COMMAND_SEEDED | COMMAND_STARTS_PROCESSES,
        .shared_options = "mitigation asm probe cpu seed ibpb-route", .measures = &verify_kind,
        .run = run);
