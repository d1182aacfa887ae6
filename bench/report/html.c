/* One self-contained page, with no script. */
#include "bench/report/html.h"

#include <stdlib.h>
#include <string.h>

extern const char page_style[], page_style_end[];

static const char *cell_class(const struct column *column, const char *text)
{
    if (column->kind == COLUMN_VERDICT)
        return strcmp(text, "slower") == 0 ? "slower" : strcmp(text, "faster") == 0 ? "faster" : "";
    return column_is_numeric(column) ? "number" : column->kind == COLUMN_PROSE ? "prose" : "";
}

static void write_row(FILE *out, const struct table *table, const json_t *row)
{
    fputs("<tr>", out);
    for (size_t c = 0; c < table->column_count && table->columns[c].kind != COLUMN_BAR; c++) {
        const char *text = cell_text(row, &table->columns[c]);
        if (!text[0] && row_excuse(row)) {
            fprintf(out, "<td class=\"excuse\" colspan=\"%zu\">", table->column_count - c);
            html_text(out, "", row_excuse(row), "</td>");
            break;
        }
        fprintf(out, "<td class=\"%s\">", cell_class(&table->columns[c], text));
        html_text(out, "", text, "");
        if (c == 0 && get_field(row, "annotation"))
            html_text(out, "<small>", get_text(row, "annotation"), "</small>");
        if (verdict_reach(row, &table->columns[c])[0])
            html_text(out, " (below ", verdict_reach(row, &table->columns[c]), ")");
        fputs("</td>", out);
    }
    fputs("</tr>\n", out);
}

static void write_cells(FILE *out, const struct table *table)
{
    fputs("<div class=\"scroll\"><table><thead><tr>", out);
    for (size_t c = 0; c < table->column_count && table->columns[c].kind != COLUMN_BAR; c++) {
        fprintf(out, "<th class=\"%s\">", cell_class(&table->columns[c], ""));
        html_text(out, "", table->columns[c].heading, "</th>");
    }
    fputs("</tr></thead><tbody>\n", out);
    FOR_EACH(row, table->rows) {
        write_row(out, table, row);
    }
    fputs("</tbody></table></div>\n", out);
}

static void write_table(FILE *out, const struct document *document, const struct table *table)
{
    if (table->title)
        html_text(out, "<h2>", table->title, "</h2>\n");
    if (table->chart)
        chart_bars(out, document, table);
    if (table->chart)
        chart_sweep(out, table);
    if (table->chart_only)
        return;
    if (json_array_size(table->rows))
        write_cells(out, table);
    if (table->footer)
        html_text(out, "<p class=\"excuse\">", table->footer, "</p>\n");
    if (table->chart && table->measured.count <= LONG_TABLE) {
        chart_launches(out, table);
        chart_distributions(out, table);
    }
}

static void write_facts(FILE *out, const char *before, json_t *facts, const char *after)
{
    const char *label;
    json_t *fact;
    if (!json_object_size(facts))
        return;
    fprintf(out, "%s<dl>\n", before);
    json_object_foreach(facts, label, fact) {
        html_text(out, "<dt>", label, "</dt>");
        html_text(out, "<dd>", as_text(fact), "</dd>\n");
    }
    fprintf(out, "</dl>%s\n", after);
}

static void write_repeat(FILE *out, const struct texts *command)
{
    char *line = NULL;
    size_t size;
    if (!command->count)
        return;
    FILE *memory = allocated(open_memstream(&line, &size));
    write_command(memory, command, 100);
    fclose(memory);
    html_text(out, "<h2>Repeat with</h2>\n<pre>", line, "</pre>\n");
    free(line);
}

void render_html(const struct document *document, FILE *out)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
          "'unsafe-inline'\">\n",
          out);
    html_text(out, "<title>", document->title, "</title>\n<style>\n");
    fwrite(page_style, 1, (size_t)(page_style_end - page_style), out);
    html_text(out, "</style></head><body>\n<h1>", document->title, "</h1>\n");
    if (document->conclusion)
        html_text(out, "<p class=\"conclusion\">", document->conclusion, "</p>\n");
    FOR_EACH(warning, get_field(document->record, "warnings")) {
        html_text(out, "<p class=\"warning\">", as_text(warning), "</p>\n");
    }
    for (size_t i = 0; i < document->tables.count; i++)
        write_table(out, document, document->tables.items[i]);
    if (document->result->kind == KIND_TREND)
        chart_trends(out, document->result->trend);
    if (document->result->kind == KIND_TUNE)
        chart_search(out, document->result->tuning);
    if (document->listing)
        html_text(out, "<pre>", document->listing, "</pre>\n");
    FOR_EACH(note, document->notes) {
        html_text(out, note_index ? "<li>" : "<h2>Notes</h2>\n<ul><li>", as_text(note),
                  note_index + 1 < json_array_size(document->notes) ? "</li>\n" : "</li></ul>\n");
    }
    write_facts(out, "<h2>Host and method</h2>", document->facts, "");
    write_repeat(out, &document->result->command);
    write_facts(out, "<details><summary>Host state in full</summary>", document->details,
                "</details>");
    fputs("</body></html>\n", out);
}
