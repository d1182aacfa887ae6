/* `verify`, and `list --show`. */
#include "bench/report/view.h"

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
    {0},
};

static void add_history_fact(struct document *document)
{
    const json_t *history = get_field(document->record, "history");
    if (text_is(history, "effect", "shown"))
        SET_TEXT(document->facts, "History",
                 "survives %.0f taken conditional branches, and is gone after %.0f",
                 get_number(history, "survives"), get_number(history, "gone_after"));
    else
        SET_TEXT(document->facts, "History", "its length is inconclusive");
    if (get_field(history, "gone_from"))
        SET_TEXT(document->facts, "Sweep", "history is gone from %s on",
                 get_text(history, "gone_from"));
}

static void build(struct document *document)
{
    static const char *const probes[][2] = {
        {"history", "Effect on branch history: cycles that a branch still gains from it"},
        {"returns", "Effect on the return predictor: cycles added to 16 returns"},
        {"indirect", "Effect on the indirect predictor: cycles for 64 trained jumps"},
        {"cache", "Effect on the L1 data cache: cycles to load 48 cached lines"},
    };
    json_t *groups = rows_grouped(record_rows(document->record), "probe");
    add_history_fact(document);
    for (size_t i = 0; i < COUNT(probes); i++)
        if (get_field(groups, probes[i][0]))
            document_add_table(document, json_string(probes[i][1]), columns,
                               json_incref(get_field(groups, probes[i][0])));
    json_decref(groups);
    ADD_TEXT(document->notes,
             "This is evidence of an effect, timed inside one process, and no proof of security.");
    ADD_TEXT(document->notes, "'if shown' and 'if absent' are each probe's two controls; 'taken' "
                              "counts taken branches of every kind by single-stepping, and a CPU "
                              "need not keep every kind in its history.");
    if (get_flag(document->record, "functional_only"))
        ADD_TEXT(document->notes,
                 "An emulator has no predictors to probe, so every effect is inconclusive.");
    note_rows(document);
}

static const struct column code_columns[] = {
    TEXT("mitigation", NULL),       NUMBER("code.size", NULL),         NUMBER("code.entry", NULL),
    TEXT("code.sha256", NULL),      TEXT("code.bytes", NULL),          CONTEXT,
    NUMBER("code.alignment", NULL), NUMBER("code.instructions", NULL), {0},
};

static void build_code(struct document *document)
{
    const json_t *row = json_array_get(record_rows(document->record), 0);
    SET_TEXT(document->facts, "Name", "%s", get_text(row, "mitigation"));
    SET_TEXT(document->facts, "Size",
             "%.0f bytes, entered at byte %.0f; address 0 starts a 64-byte line",
             get_number(row, "code.size"), get_number(row, "code.entry"));
    if (get_field(row, "code.instructions"))
        SET_TEXT(document->facts, "Code", "%.0f instructions",
                 get_number(row, "code.instructions"));
    ADD_TEXT(document->notes, "SHA-256: %s", get_text(row, "code.sha256"));
    document->listing = get_text(row, "listing");
    note_rows(document);
}

VIEW(verify, "verify", "exitbench: does each mitigation do what it is for?", columns, build);
VIEW(code, "code", "exitbench: the code that runs", code_columns, build_code);
