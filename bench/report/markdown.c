/* GitHub-flavoured Markdown. */
#include <string.h>

#include "bench/report/document.h"

static void write_escaped(FILE *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        bool opens_block = c == text && strchr("-+", *c) && (c[1] == ' ' || c[1] == *c);
        bool makes_link = *c == '@' || (*c == ':' && c[1] == '/');
        if (*c == '<' || *c == '>' || *c == '&')
            fputs(*c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;", out);
        else if (opens_block || makes_link || strchr("\\`*_[]|~#!$", *c))
            fprintf(out, "\\%c", *c);
        else
            c += write_printable(out, c) - 1;
    }
}

static void write_line(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    write_escaped(out, text);
    fputs(after, out);
}

static void write_cells(FILE *out, const struct table *table)
{
    fputs("\n|", out);
    for (size_t c = 0; c < table->column_count; c++)
        write_line(out, " ", table->columns[c].heading, " |");
    fputs("\n|", out);
    for (size_t c = 0; c < table->column_count; c++)
        fputs(column_is_numeric(&table->columns[c]) ? "---:|" : "---|", out);
    FOR_EACH(row, table->rows) {
        const char *excuse = row_excuse(row);
        fputs("\n|", out);
        for (size_t c = 0; c < table->column_count; c++) {
            const char *text = cell_text(row, &table->columns[c]);
            write_line(out, " ", text[0] || !excuse ? text : excuse, "");
            if (c == 0 && get_field(row, "annotation"))
                write_line(out, " (", get_text(row, "annotation"), ")");
            if (verdict_reach(row, &table->columns[c])[0])
                write_line(out, " (below ", verdict_reach(row, &table->columns[c]), ")");
            fputs(" |", out);
            excuse = text[0] ? excuse : NULL;
        }
    }
    fputc('\n', out);
}

static void write_table(FILE *out, const struct table *table)
{
    if (table->chart_only)
        return;
    if (table->title)
        write_line(out, "\n## ", table->title, "\n");
    if (json_array_size(table->rows))
        write_cells(out, table);
    if (table->footer)
        write_line(out, "\n", table->footer, "\n");
}

static void write_facts(FILE *out, json_t *facts)
{
    const char *label;
    json_t *fact;
    fputs(json_object_size(facts) ? "\n" : "", out);
    json_object_foreach(facts, label, fact) {
        write_line(out, "- **", label, ":** ");
        write_line(out, "", as_text(fact), "\n");
    }
}

/* Indented, because a fence could be closed from within the text. */
static void write_listing(FILE *out, const char *text)
{
    fputs("\n    ", out);
    for (; *text; text++) {
        if (*text == '\n')
            fputs(text[1] ? "\n    " : "", out);
        else
            text += write_printable(out, text) - 1;
    }
    fputc('\n', out);
}

void render_markdown(const struct document *document, FILE *out)
{
    write_line(out, "# ", document->title, "\n");
    if (document->conclusion)
        write_line(out, "\n**", document->conclusion, "**\n");
    FOR_EACH(warning, get_field(document->record, "warnings")) {
        write_line(out, "\n> **Warning:** ", as_text(warning), "\n");
    }
    write_facts(out, document->facts);
    for (size_t i = 0; i < document->tables.count; i++)
        write_table(out, document->tables.items[i]);
    if (document->listing) {
        fputs("\n## Code\n", out);
        write_listing(out, document->listing);
    }
    FOR_EACH(note, document->notes) {
        write_line(out, note_index ? "- " : "\n## Notes\n\n- ", as_text(note), "\n");
    }
    if (document->result->command.count) {
        fputs("\nRepeat with:\n\n```sh\n", out);
        write_command(out, &document->result->command, 100);
        fputs("```\n", out);
    }
}
