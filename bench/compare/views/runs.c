/* `report` on another tool's runs. */
#include "bench/compare/views/changes.h"

void add_pooled_line(struct table *table, struct row *row)
{
    struct line *line;

    if (row->status > ROW_OK)
        return;
    if (row_has(row, RATE)) {
        line = add_line(table, "row", marked_name(row, key_name(&row->key)));
        set_figure(line, "rate",
                   row->unit ? rate_text(row->figures[RATE], false)
                             : interval_text(row->figures[RATE], false));
        set_text(line, "unit", row->unit);
        set_figure(line, "change %",
                   row_is_baseline(row) ? NULL : interval_text(row->figures[RATE_CHANGE], true));
    } else {
        line = add_quoted_line(table, row, "row", key_name(&row->key));
    }
    set_figure(line, "n", number_text(row->spread.results, 0, false));
    annotate(line, row->variant.options);
    if (row->variant.route)
        annotate(line, textf("%s route", row->variant.route));
    if (row->code.sha256)
        annotate(line, textf("code %.8s", row->code.sha256));
    annotate(line, state_in_words(row));
    annotate(line, quoted_on_top(row) ? ON_TOP : NULL);
}

static void build_import(struct document *document, const struct result *result)
{
    struct table *table = add_table(document, NULL);

    document->conclusion =
        textf("This output of %s has %zu kind%s of run.", or_else(result->source, "another tool"),
              result->rows.count, result->rows.count == 1 ? "" : "s");
    ADD_FACT(document, "Source", "%s", or_else(result->source, ""));
    EACH(row, result->rows) {
        add_pooled_line(table, row);
        if (row->status > ROW_OK)
            ADD_NOTICE(document, "%s: %s.", key_name(&row->key),
                       or_else(row->reason, row_status_names[row->status]));
        else
            note_row(document, row);
    }
    if (result->lines_left_out > 0)
        ADD_NOTICE(document, "Lines that hold no result and were left out: %.0f.",
                   result->lines_left_out);
    ADD_NOTE(document, "Intervals are 95%%, across the n runs in the file; one run has none. The "
                       "file does not say what host it came from.");
}

VIEW(import, &import_kind, "exitbench: imported runs", POOLED_FIELDS, build_import);
