/* `verify`: each effect, and the readings that show it. */
#include "bench/measure/views/effects.h"

#define FIELDS                                                                                     \
    "mitigation route status probe taken_branches measured+- if_shown+- if_absent+- effect "       \
    "reason margin"

static void build(struct document *document, const struct result *result)
{
    static const struct {
        enum probe probe;
        const char *title;
    } probes[] = {
        {PROBE_HISTORY, "Effect on branch history: cycles that a branch still gains from it"},
        {PROBE_RETURNS, "Effect on the return predictor: cycles added to 16 returns"},
        {PROBE_INDIRECT, "Effect on the indirect predictor: cycles for 64 trained jumps"},
        {PROBE_CACHE, "Effect on the L1 data cache: cycles to load 48 cached lines"},
    };
    const struct sizes *sizes = &findings_of(result)->sizes;

    struct table *effects = add_table(document, NULL);
    add_size_facts(document, sizes);
    if (isfinite(sizes->history.length + sizes->returns.depth))
        ADD_NOTICE(document,
                   "The branch history holds %.0f branches, and the return stack %.0f entries.",
                   sizes->history.length, sizes->returns.depth);
    if (sizes->history.gone_from)
        ADD_NOTICE(document,
                   "History is gone after %s, and after every loop that takes more branches. The "
                   "tune command finds the cheapest.",
                   sizes->history.gone_from);
    for (size_t i = 0; i < COUNT(probes); i++) {
        struct table *table = add_detail(document, probes[i].title);
        EACH(found, findings_of(result)->rows) {
            const struct row *row = &found->row;
            if (row->finding.probe != probes[i].probe)
                continue;
            struct line *line = add_line(effects, "mitigation", row->key.mitigation);
            set_text(line, "route", row->variant.route);
            set_text(line, "probe", probe_names[row->finding.probe]);
            set_text(line, "effect",
                     row->status > ROW_OK ? row_status_names[row->status]
                                          : effect_names[row->finding.effect]);
            set_text(line, "margin", margin_text(row->finding));

            line = add_line(table, "mitigation", row->key.mitigation);
            set_figure(line, "taken", number_text(found->taken_branches, 0, false));
            set_figure(line, "measured", interval_text(found->measured, false));
            set_figure(line, "if shown", value_text(found->if_shown.value));
            set_figure(line, "if absent", value_text(found->if_absent.value));
        }
    }
    add_effect_notes(document);
    ADD_NOTE(document, "'if shown' and 'if absent' are each probe's two controls. 'taken' counts "
                       "taken branches of every kind, by single-stepping.");
    if (result->functional_only == FLAG_YES)
        ADD_NOTE(document,
                 "An emulator has no predictors to probe, so every effect is inconclusive.");
    SCOPED(texts) shown = {0};
    EACH(found, findings_of(result)->rows) {
        note_row(document, &found->row);
        if (found->row.finding.effect == EFFECT_SHOWN)
            texts_add_once(&shown, or_else(found->row.key.mitigation, ""));
    }
    document->conclusion =
        shown.count ? textf("An effect was shown for %s. " EFFECT_LIMIT, names_in_brief(&shown))
                    : "No effect was shown on this CPU.";
}

static void add_tests(struct test_points *points, const struct result *result)
{
    static const enum outcome of_effect[] = {
        OUTCOME_SKIP, OUTCOME_SKIP, [EFFECT_ABSENT] = OUTCOME_FAIL, [EFFECT_SHOWN] = OUTCOME_PASS};

    EACH(found, findings_of(result)->rows) {
        const struct row *row = &found->row;
        const char *way = or_else(row->variant.route, probe_names[row->finding.probe]);
        add_test(
            points, textf("%s %s", or_else(row->key.mitigation, ""), way),
            of_effect[row->finding.effect],
            or_else(row->reason, textf("the effect is %s", effect_names[row->finding.effect])));
    }
}

VIEW(verify, &verify_kind, "exitbench: does each mitigation do what it is for?", FIELDS, build,
     .add_tests = add_tests);
