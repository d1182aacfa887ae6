/* One self-contained page, with no script. */
#include "bench/report/html.h"

extern const char page_style[], page_style_end[];

static const char *const classes[] = {[COLUMN_TEXT] = "",
                                      [COLUMN_PROSE] = "prose",
                                      [COLUMN_VERDICT] = "",
                                      [COLUMN_NUMBER] = "number"};

/* Each cell carries its heading, which a phone shows beside it. */
static void write_cells(FILE *out, const struct table *table)
{
    fputs("<div class=\"scroll\"><table><thead><tr>", out);
    EACH(column, table->columns) {
        html_text(out, textf("<th class='%s'>", classes[column.kind]), column.heading, "</th>");
    }
    fputs("</tr></thead><tbody>\n", out);
    EACH(line, table->lines) {
        fputs("<tr>", out);
        EACH_AT(column_at, column, table->columns) {
            const char *text = cell_of(line, column_at);
            html_text(out, textf("<td class='%s' title='", classes[column.kind]), column.heading,
                      "'>");
            if (column.kind == COLUMN_VERDICT && text[0])
                fprintf(out, SWATCH("%s"), colour_of(text));
            html_text(out, "", text, "");
            if (column_at == 0 && line->annotation)
                html_text(out, "<small>", line->annotation, "</small>");
            fputs("</td>", out);
        }
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
}

static void write_table(FILE *out, const struct document *document, const struct table *table)
{
    if (!table->lines.count && !table->footer)
        return;
    if (table->title)
        html_text(out, "<h2>", table->title, "</h2>\n");
    chart_bars(out, document, table);
    if (table->lines.count)
        write_cells(out, table);
    if (table->footer)
        html_text(out, "<p class=\"excuse\">", table->footer, "</p>\n");
    chart_sweep(out, table);
    chart_recovery(out, table);
}

static void write_facts(FILE *out, const char *title, const struct properties *facts)
{
    if (!facts->count)
        return;
    fprintf(out, "<h2>%s</h2><dl>\n", title);
    EACH(fact, *facts) {
        if (!fact.value[0])
            continue;
        html_text(out, "<dt>", fact.name, "</dt>");
        html_text(out, "<dd>", fact.value, "</dd>\n");
    }
    fputs("</dl>\n", out);
}

/* A page can fold them away, so it always has them. */
static void write_details(FILE *out, const struct document *document)
{
    SCOPED(properties) host = {0};

    fprintf(out, "<details%s><summary>Details</summary>\n", document->verbose ? " open" : "");
    EACH(table, document->tables) {
        if (table->is_detail)
            write_table(out, document, table);
        if (table->measured.count > LONG_TABLE)
            continue;
        chart_launches(out, table);
        chart_distributions(out, table);
    }
    EACH_AT(note_at, note, document->notes) {
        html_text(out, note_at ? "<li>" : "<h2>Notes</h2>\n<ul><li>", note,
                  note_at + 1 < document->notes.count ? "</li>\n" : "</li></ul>\n");
    }
    write_facts(out, "Host and method", &document->facts);
    if (document->result->command.count)
        html_text(out, "<h2>Repeat with</h2>\n<pre>", command_text(&document->result->command, 100),
                  "</pre>\n");
    schema_flatten(&host_schema, &document->result->host, "", &host);
    write_facts(out, "Host state in full", &host);
    fputs("</details>\n", out);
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
    EACH(notice, document->notices) {
        html_text(out, "<p>", notice, "</p>\n");
    }
    EACH(warning, document->result->warnings) {
        html_text(out, "<p class=\"warning\">", warning, "</p>\n");
    }
    if (view_of(document->result)->draw)
        view_of(document->result)->draw(out, document->result);
    EACH(table, document->tables) {
        if (!table->is_detail)
            write_table(out, document, table);
    }
    if (document->listing)
        html_text(out, "<pre>", document->listing, "</pre>\n");
    if (document->host)
        html_text(out, "<p class=\"excuse\">", document->host, "</p>\n");
    write_details(out, document);
    fputs("</body></html>\n", out);
}
