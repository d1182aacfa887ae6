/* `verify`, and `list --show`. */
#include "bench/report/views/effects.h"

static const struct column columns[] = {
    TEXT("mitigation", "mitigation"),
    TEXT("route", "route"),
    TEXT("status", NULL),
    TEXT("probe", NULL),
    NUMBER("taken_branches", "taken"),
    INTERVAL("measured", "measured"),
    VALUE("if_shown", "if shown"),
    VALUE("if_absent", "if absent"),
    TEXT("effect", "effect"),
    TEXT("reason", NULL),
    CONTEXT,
    TEXT("margin", "margin"),
    {0},
};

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
    const struct sizes *sizes = &result->findings->sizes;

    add_size_facts(document, sizes);
    if (sizes->history.gone_from)
        ADD_FACT(document, "Sweep",
                 "history is gone after %s, and after every loop that takes more branches; the "
                 "tune command finds the cheapest",
                 sizes->history.gone_from);
    for (size_t i = 0; i < COUNT(probes); i++) {
        struct table *table = NULL;
        EACH(found, result->findings->rows) {
            if (found->row.finding.probe != probes[i].probe)
                continue;
            table = table ? table : add_table(document, columns, probes[i].title);
            set_margin(add_line(table, &probe_row_schema, found, NULL), found->row.finding);
        }
    }
    add_effect_notes(document);
    ADD_NOTE(document, "'if shown' and 'if absent' are each probe's two controls. 'taken' counts "
                       "taken branches of every kind, by single-stepping.");
    if (result->functional_only == FLAG_YES)
        ADD_NOTE(document,
                 "An emulator has no predictors to probe, so every effect is inconclusive.");
    SCOPED struct texts shown = {0};
    EACH(found, result->findings->rows) {
        note_row(document, &found->row);
        if (found->row.finding.effect == EFFECT_SHOWN)
            texts_add_once(&shown, or_else(found->row.key.mitigation, ""));
    }
    document->conclusion =
        shown.count ? intern("On this CPU, an effect was shown for %s.", names_in_brief(&shown))
                    : "No effect was shown on this CPU.";
}

static const struct column code_columns[] = {
    TEXT("mitigation", NULL),       NUMBER("code.size", NULL),         NUMBER("code.entry", NULL),
    TEXT("code.sha256", NULL),      TEXT("code.bytes", NULL),          CONTEXT,
    NUMBER("code.alignment", NULL), NUMBER("code.instructions", NULL), {0},
};

static void build_code(struct document *document, const struct result *result)
{
    EACH(row, result->rows) {
        ADD_FACT(document, "Name", "%s", or_else(row->key.mitigation, ""));
        ADD_FACT(document, "Size", "%s bytes, entered at byte %s; address 0 starts a 64-byte line",
                 count_text(row->code.size), count_text(row->code.entry));
        if (row->code.instructions > 0)
            ADD_FACT(document, "Code", "%.0f instructions", row->code.instructions);
        ADD_NOTE(document, "SHA-256: %s", or_else(row->code.sha256, ""));
        document->listing = or_else(row->listing, "");
        note_row(document, row);
    }
}

VIEW(verify, KIND_VERIFY, "exitbench: does each mitigation do what it is for?", columns, build);
VIEW(code, KIND_CODE, "exitbench: the code that runs", code_columns, build_code);
