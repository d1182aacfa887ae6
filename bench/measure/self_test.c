/* `doctor --self-test`: runs every exit, route and check once, and writes the block to paste. */
#include "bench/import/paste.h"
#include "bench/measure/describe.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/run.h"
#include "bench/result/kernel.h"
#include "bench/verify/effects/published.h"
#include "bench/verify/findings.h"

#define KNOWN_DELAY "delay:2000"
#define KNOWN_CYCLES 2000
#define KNOWN_TOLERANCE 0.05
#define NULL_TOLERANCE 10 /* cycles */

#define PARTS "exit-from-parts"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

struct tester {
    struct session *session;
    struct self_checks *checks;
    struct rows figures; /* for the block */
    const char *parts;   /* the same: their sum, as a share of the real exit */
};

/* The block has the usual exit and the costs on it, each once, and one exit that stays in KVM. */
static void keep_figure(struct tester *tester, const char *group, const struct result *result,
                        struct row *row)
{
    bool is_usual = same_text(group, "after outl") || same_text(group, "after syscall");
    bool is_wanted = is_usual || (same_text(group, "exit") && same_text(row->key.exit, "cpuid"));

    EACH(kept, tester->figures) {
        is_wanted &= key_text(&kept->key) != key_text(&row->key);
    }
    if (!is_wanted || !row->quoted.unit || result->functional_only == FLAG_YES)
        return;
    PUSH(tester->figures, row);
    if (!is_usual || !row_is_baseline(row))
        return;
    tester->session->result->host.core_hz = result->host.core_hz;
    tester->session->result->plain_without_barrier = result->plain_without_barrier;
}

static struct self_check *add_check(struct tester *tester, const char *group, const char *name,
                                    const struct row *row)
{
    struct self_check *check = schema_new(&self_check_schema);

    PUSH(*tester->checks, check);
    check->group = group;
    check->name = row->variant.route ? textf("%s by %s", name, row->variant.route) : name;
    check->outcome = row->status == ROW_FAILED ? OUTCOME_FAIL : OUTCOME_SKIP;
    if (row->status == ROW_OK)
        check->outcome = OUTCOME_PASS;
    check->detail = row->variant.unverified ? "its effect was not shown" : row->reason;
    return check;
}

/* A dependent add takes one of the core's cycles, and a sequence that does nothing takes none. */
static void judge_calibration(struct self_check *check, const struct row *row)
{
    struct interval core = row->figures[QUOTED];

    if (row->status != ROW_OK || !row_has(row, COST_CORE))
        return;
    if (row->rounds == ROUNDS_SELDOM_ALONE) {
        check->outcome = OUTCOME_SKIP;
        check->detail = "the core was shared, and then no cost is known beforehand";
        return;
    }
    bool right = core.low < NULL_TOLERANCE && core.high > -NULL_TOLERANCE;
    if (same_text(row->key.mitigation, KNOWN_DELAY)) {
        right = core.high > KNOWN_CYCLES * (1 - KNOWN_TOLERANCE) &&
                core.low < KNOWN_CYCLES * (1 + KNOWN_TOLERANCE);
        check->detail = textf("%.0f core cycles for %d adds", core.value, KNOWN_CYCLES);
    }
    check->outcome = right ? OUTCOME_PASS : OUTCOME_FAIL;
}

static struct self_check *add_row(struct tester *tester, const char *group, const struct row *row)
{
    const char *name = row_is_baseline(row) ? row->key.exit : row->key.mitigation;
    const struct published *published = published_for(&tester->session->result->host, name);
    struct self_check *check = add_check(tester, group, name, row);

    check->cycles = row->figures[QUOTED];
    if (!row_is_baseline(row))
        check->direct = row->figures[DIRECT];
    if (quoted_on_top(row))
        remark(&check->detail, "on top of the kernel's barrier");
    if (row->quoted.basis > BASIS_MEASURED)
        remark(&check->detail, "%s", basis_names[row->quoted.basis]);
    if (published) {
        check->published = published->figure;
        check->source = published->source;
    }
    if (same_text(group, "calibration"))
        judge_calibration(check, row);
    return check;
}

/* A kernel with no barrier lets us check the sum by which one with a barrier is measured. */
static void judge_parts(struct tester *tester, const struct result *result)
{
    const struct row *real = real_exit_of(result);
    struct interval sum = exit_from_parts(result);
    struct row outcome = {.status = ROW_UNAVAILABLE, .reason = "one of its parts has no figure"};
    struct self_check *check = add_check(tester, "calibration", PARTS, &outcome);

    if (!real || isnan(sum.value))
        return;
    struct interval gap = interval_difference(real->figures[QUOTED], sum);
    double percent = 100 * sum.value / real->figures[QUOTED].value;
    check->detail = textf("the parts add up to %.0f%% of the real exit", percent);
    if (result->functional_only == FLAG_YES)
        return;
    tester->parts =
        textf("%.0f%%%s", percent, real->rounds == ROUNDS_SELDOM_ALONE ? ",shared" : "");
    check->cycles = sum;
    check->outcome = gap.low <= 0 && gap.high >= 0 ? OUTCOME_PASS : OUTCOME_FAIL;
}

static int run_group(struct tester *tester, const char *group, struct auxiliary_run run)
{
    struct result *result;

    /* An emulator can show only that the code runs. */
    if (tester->session->env.host.emulated) {
        run.launches = 2;
        run.seconds = 0.01;
    }
    TRY(auxiliary_run(tester->session, run, &result));
    if (!result) {
        add_check(tester, group, "all",
                  &(struct row){.status = ROW_FAILED, .reason = error_text()});
        return STATUS_OK;
    }
    if (same_text(group, PARTS))
        judge_parts(tester, result);
    EACH(row, result->rows) {
        keep_figure(tester, group, result, row);
        /* A group with every exit checks the exits, and any other checks its mitigations. */
        bool is_checked = run.exits ? !row_is_baseline(row) : row_is_baseline(row);
        if (!is_checked)
            continue;
        struct self_check *check = add_row(tester, group, row);
        if (run.ibpb_route && same_text(check->name, "ibpb"))
            check->name = textf("ibpb by %s", route_name(run.ibpb_route));
        if (result->functional_only == FLAG_YES)
            check->cycles = check->direct = NO_FIGURE;
    }
    return STATUS_OK;
}

static int check_effects(struct tester *tester)
{
    struct findings *findings = schema_new(&findings_schema);
    int status = findings_gather(tester->session, findings);

    EACH(found, findings->rows) {
        struct self_check *check =
            add_check(tester, "effect", found->row.key.mitigation, &found->row);
        if (found->row.status != ROW_OK)
            continue;
        /* A CPU on which an effect is absent is no fault of the program's. */
        check->detail = effect_names[found->row.finding.effect];
        if (found->row.finding.effect != EFFECT_SHOWN)
            check->outcome = OUTCOME_SKIP;
    }
    return status;
}

static int run_groups(struct tester *tester)
{
    const struct session *session = tester->session;
    bool has_kvm = !session->env.no_kvm;
    const char *const *usual = has_kvm ? NAMES("outl") : NAMES("syscall");
    const char *after = textf("after %s", usual[0]);
    const struct {
        const char *group;
        bool wanted;
        struct auxiliary_run run;
    } groups[] = {
        {"exit", true, {"vmm", NULL, NO_NAMES, .seconds = has_kvm ? 8 : 1, .launches = 10}},
        {"calibration",
         true,
         {"vmm", usual, NAMES("null", KNOWN_DELAY), .seconds = 2, .waits_for_quiet = true}},
        {after,
         true,
         {"vmm", usual, NULL, has_kvm ? ROUTE_KVM : ROUTE_PRCTL, .seconds = 15,
          .allows_for_barrier = true, .waits_for_quiet = true}},
        {after,
         has_kvm,
         {"vmm", usual, NAMES("ibpb"), ROUTE_PRCTL, .seconds = 4, .allows_for_barrier = true,
          .waits_for_quiet = true}},
        {PARTS,
         has_kvm && !kernel_barrier_of(&session->result->host).reach,
         {"vmm", NAMES("outl", "cancelled", KERNEL_PART), NO_NAMES, .seconds = 3,
          .waits_for_quiet = true}},
        {"after cancelled", has_kvm, {"vmm", NAMES("cancelled"), barrier_and_clear, .seconds = 2}},
        {"in the guest", has_kvm, {"guest", NAMES("cpuid"), NULL, .seconds = 4, .launches = 10}},
    };
    double whole = 0;

    for (size_t i = 0; i < COUNT(groups); i++)
        whole += groups[i].wanted ? groups[i].run.seconds : 0;
    for (size_t i = 0; i < COUNT(groups); i++) {
        struct auxiliary_run run = groups[i].run;
        if (session->request->seconds > 0) {
            run.seconds *= session->request->seconds / whole;
            /* Their least rounds alone can take longer than a short --time. */
            if (run.launches && session->request->seconds < whole)
                run.launches = 2;
        }
        if (groups[i].wanted)
            TRY(run_group(tester, groups[i].group, run));
    }
    return check_effects(tester);
}

int self_test(struct session *session, struct diagnosis *diagnosis)
{
    const struct published *published = published_for(&session->result->host, "ibpb");
    struct tester tester = {.session = session, .checks = &diagnosis->self_test};
    struct texts failed = {0};
    int status = run_groups(&tester);

    EACH(check, diagnosis->self_test) {
        if (check->outcome == OUTCOME_FAIL)
            texts_add_once(&failed, check->name);
    }
    struct property remarks[] = {{"failed", or_else(texts_join(&failed, ","), "none")},
                                 {PARTS, tester.parts},
                                 {"published-ibpb", published ? published->figure : NULL}};
    diagnosis->block = paste_write(session->result, &tester.figures,
                                   &(struct properties){remarks, COUNT(remarks)});
    return status;
}
