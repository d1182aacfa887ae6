/* `tune`: the cheapest sequence in some ranges that still has its effect on this CPU. */
#include "bench/cli/progress.h"
#include "bench/measure/describe.h"
#include "bench/measure/run.h"
#include "bench/measure/sweep.h"
#include "bench/verify/findings.h"
#include "host-vmm/sites/driver.h"

enum { MOST_CANDIDATES = 1 << 16, MOST_LINES = 256, TIMED_TOGETHER = 32 };
#define SEARCH_SECONDS 4.0
#define FINAL_SECONDS 4.0

struct options {
    const char *exit;
};

struct tuner {
    struct session *session;
    struct tuning *tuning;
    const char *exit;
    struct predictors predictors;
    struct search search;
    struct candidates stock; /* Linux's own, shortest first */
};

static struct candidate *new_candidate(const char *name)
{
    struct candidate *candidate = schema_new(&candidate_schema);

    candidate->mitigation = name;
    return candidate;
}

static int build_for_probe(const struct tuner *tuner, struct mitigation *mitigation,
                           const char *name)
{
    TRY(mitigation_prepare(mitigation, name, &tuner->session->env));
    if (mitigation->reason)
        return UNAVAILABLE("%s cannot run on this host: %s", name, mitigation->reason);
    return STATUS_OK;
}

static int probe(void *self, const struct candidates *candidates)
{
    const struct tuner *tuner = self;
    SCOPED(sequence_effects) effects = {0};

    EACH(candidate, *candidates) {
        struct mitigation built;

        TRY(build_for_probe(tuner, &built, candidate->mitigation));
        PUSH(effects,
             ((struct sequence_effect){.code = built.action.code, .probe = tuner->tuning->probe}));
    }
    TRY(effects_find(&tuner->predictors, &effects));
    EACH_AT(effect_at, effect, effects) {
        candidates->items[effect_at]->finding = effect.finding;
    }
    return STATUS_OK;
}

static int time_together(const struct tuner *tuner, const struct candidates *candidates,
                         double seconds, struct result **result)
{
    SCOPED(texts) names = {0};

    EACH(candidate, *candidates) {
        PUSH(names, candidate->mitigation);
    }
    PUSH(names, NULL);
    TRY(auxiliary_run(tuner->session,
                      (struct auxiliary_run){.site = "vmm",
                                             .exits = (const char *[]){tuner->exit, NULL},
                                             .mitigations = names.items,
                                             .seconds = seconds},
                      result));
    if (!*result)
        return STATUS_FAILED;
    EACH(row, (*result)->rows) {
        if (row->status != ROW_OK)
            return FAILED("%s could not be timed on %s: %s", row->key.mitigation, tuner->exit,
                          row->reason);
        EACH(candidate, *candidates) {
            if (!same_text(candidate->mitigation, row->key.mitigation))
                continue;
            candidate->cost = row->figures[QUOTED];
            row->finding = candidate->finding;
        }
    }
    return STATUS_OK;
}

/* *is_even says whether the core was in one state for all of them. */
static int time_in_batches(const struct tuner *tuner, const struct candidates *candidates,
                           bool *is_even)
{
    SCOPED(texts) states = {0};

    for (size_t first = 0; first < candidates->count; first += TIMED_TOGETHER) {
        struct candidates some = {candidates->items + first,
                                  LEAST(candidates->count - first, TIMED_TOGETHER)};
        struct result *result = NULL;
        TRY(time_together(tuner, &some, SEARCH_SECONDS, &result));
        texts_add_once(&states, result->rows.items[0]->quoted.state);
    }
    *is_even = states.count <= 1;
    return STATUS_OK;
}

static int time_candidates(void *self, const struct candidates *candidates)
{
    enum { MOST_ATTEMPTS = 5 };
    bool is_even = false;

    for (int attempt = 0; attempt < MOST_ATTEMPTS && !is_even; attempt++)
        TRY(time_in_batches(self, candidates, &is_even));
    if (is_even)
        return STATUS_OK;
    return FAILED("the core was alone for some candidates and shared for others, so they cannot be "
                  "ranked; try again when the machine is quieter, or give smaller ranges");
}

static int list_candidates(struct tuner *tuner, const char *name)
{
    struct sweep sweep = sweep_parse(name);
    double values[MOST_RANGES], size = sweep_size(&sweep);
    struct mitigation last;

    /* The last candidate has the largest settings, so a mistake shows before any time is spent. */
    const char *largest = sweep_name(&sweep, (size_t)fmin(size, MOST_CANDIDATES) - 1, NULL);
    TRY(build_for_probe(tuner, &last, largest));
    if (!sweep.count)
        return REFUSE("%s has no range to search; write bhb:1..32x1..64, or FILE@NAME=1..64", name);
    tuner->search.width = range_size(sweep.ranges[sweep.count - 1]);
    if (size > MOST_CANDIDATES || size > MOST_LINES * (double)tuner->search.width)
        return REFUSE("the ranges are too large: the limits are %d candidates, and %d without the "
                      "last range; narrow one, or give it a step as in 1..64..4",
                      MOST_CANDIDATES, MOST_LINES);
    for (size_t i = 0; (double)i < size; i++) {
        struct candidate *candidate = new_candidate(sweep_name(&sweep, i, values));
        for (size_t range = 0; range < sweep.count; range++)
            PUSH(candidate->settings, values[range]);
        PUSH(tuner->search.all, candidate);
    }
    for (size_t range = 0; range < sweep.count; range++)
        PUSH(tuner->tuning->settings, sweep.settings[range]);
    tuner->tuning->searched = size;
    return STATUS_OK;
}

static int choose_exit(struct tuner *tuner)
{
    struct session *session = tuner->session;

    if (is_one_of(or_else(tuner->exit, ""), (const char *[]){"syscall", "back-to-back", NULL})) {
        session->env.uses_kvm = false;
        return STATUS_OK;
    }
    if (tuner->exit && !same_text(tuner->exit, "outl"))
        return REFUSE("bad --exit=%s: give outl, syscall or back-to-back", tuner->exit);
    TRY(session_try_kvm(session));
    if (tuner->exit && session->env.no_kvm)
        return UNAVAILABLE("%s", session->env.no_kvm);
    tuner->exit = session->env.no_kvm ? "syscall" : "outl";
    return STATUS_OK;
}

static int probe_stock(struct tuner *tuner, double *margin)
{
    bool clears = tuner->tuning->probe == PROBE_HISTORY;

    PUSH(tuner->stock, new_candidate(clears ? "bhb-short" : "rsb-one"));
    PUSH(tuner->stock, new_candidate(clears ? "bhb-long" : "rsb-fill"));
    TRY(probe(tuner, &tuner->stock));
    EACH(stock, tuner->stock) {
        if (tuner->tuning->stock || !finding_passes(stock->finding, NAN))
            continue;
        tuner->tuning->stock = stock->mitigation;
        *margin = stock->finding.margin;
    }
    return STATUS_OK;
}

/* Times the winners afresh beside Linux's own. That measurement becomes the result. */
static int time_winners(struct tuner *tuner, struct candidates *winners)
{
    struct result *result = NULL;

    PUSH_ALL(*winners, tuner->stock);
    TRY(time_together(tuner, winners, FINAL_SECONDS, &result));
    result->kind = &tune_kind;
    result->body = tuner->tuning;
    tuner->session->result = result;
    return STATUS_OK;
}

/* The search takes more of the last setting to be more work. */
static int check_work_rises(struct tuner *tuner)
{
    struct candidates all = tuner->search.all;

    if (all.count < 2 || tuner->search.width < 2)
        return STATUS_OK;
    struct candidate *ends[] = {all.items[0], all.items[tuner->search.width - 1]};
    TRY(time_candidates(tuner, &(struct candidates){ends, COUNT(ends)}));
    bool falls =
        ends[1]->cost.high < ends[0]->cost.low && ends[1]->cost.value < ends[0]->cost.value / 2;
    ends[0]->cost = ends[1]->cost = NO_FIGURE;
    if (falls)
        return REFUSE("%s costs far less than %s, and tune needs the work to rise with the "
                      "setting; turn the setting round",
                      ends[1]->mitigation, ends[0]->mitigation);
    return STATUS_OK;
}

static int search(struct tuner *tuner)
{
    struct tuning *tuning = tuner->tuning;
    struct candidates winners = {0};
    struct candidate *winner;
    double margin = NAN;

    TRY(probe_stock(tuner, &margin));
    progress_note("searching for the cheapest that has the effect");
    TRY(search_cheapest(&tuner->search, NAN, &winner));
    if (winner) {
        tuning->cheapest = winner->mitigation;
        PUSH(winners, winner);
    }
    if (winner && isfinite(margin) && !finding_passes(winner->finding, margin)) {
        progress_note(textf("searching for the cheapest with the margin of %s", tuning->stock));
        TRY(search_cheapest(&tuner->search, margin, &winner));
    }
    if (winner && isfinite(margin)) {
        tuning->cheapest_with_margin = winner->mitigation;
        PUSH(winners, winner);
    }
    progress_note("timing the answer afresh");
    return time_winners(tuner, &winners);
}

static int run(struct call *call)
{
    struct session *session = call->session;
    const struct request *request = session->request;
    struct tuner tuner = {.session = session,
                          .exit = ((const struct options *)call->own)->exit,
                          .search = {.probe = probe, .time = time_candidates, .self = &tuner}};

    if (request->mitigations.count != 1)
        return REFUSE("give one sequence with ranges, as in --mitigation=bhb:1..32x1..64");
    TRY(session_open(session));
    TRY(choose_exit(&tuner));
    struct tuning *tuning = tuning_of(describe_run(session, &tune_kind));
    tuner.tuning = tuning;
    tuning->probe = request->probe ? request->probe : PROBE_HISTORY;
    TRY(list_candidates(&tuner, request->mitigations.items[0]));
    TRY(check_work_rises(&tuner));
    progress_note("measuring this CPU's predictors");
    TRY(predictors_open(session, &tuner.predictors, &tuning->sizes));
    if (isnan(tuning->probe == PROBE_HISTORY ? tuning->sizes.history.length
                                             : tuning->sizes.returns.depth))
        return UNAVAILABLE(
            "the %s probe cannot tell an effect from none on this CPU, so no winner can be named; "
            "an emulator has no predictors, and a busy machine may hide them",
            probe_names[tuning->probe]);
    TRY(search(&tuner));
    EACH(candidate, tuner.search.all) {
        if (candidate->finding.effect)
            PUSH(tuning->candidates, candidate);
    }
    session->complete = true;
    if (!tuning->cheapest)
        return FAIL(STATUS_FINDING, "no candidate has the effect; widen the ranges");
    return STATUS_OK;
}

static const struct option_spec options[] = {
    {"exit", "NAME", "outl (default, given KVM), syscall or back-to-back", parse_text, AT(exit)},
    {0},
};

COMMAND(.name = "tune", .example = "tune --mitigation=bhb:1..32x1..64",
        .usage = "tune --mitigation=RANGES",
        .summary = "the cheapest sequence that still has its effect", .group = GROUP_VERIFY,
        .rank = 35, .unfit_formats = "tap", .traits = COMMAND_SEEDED | COMMAND_STARTS_PROCESSES,
        .shared_options = "mitigation probe cpu seed", .options = options,
        .options_size = sizeof(struct options), .measures = &tune_kind, .run = run);
