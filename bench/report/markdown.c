/* GitHub-flavoured Markdown. */
#include "bench/report/document.h"
#include "bench/result/json.h"

static void write_line(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    text = valid_text(text);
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
    fputs(after, out);
}

static void write_cells(FILE *out, const struct table *table)
{
    fputs("\n|", out);
    EACH(column, table->columns) {
        write_line(out, " ", column.heading, " |");
    }
    fputs("\n|", out);
    EACH(column, table->columns) {
        fputs(column.kind == COLUMN_NUMBER ? "---:|" : "---|", out);
    }
    EACH(line, table->lines) {
        fputs("\n|", out);
        for (size_t c = 0; c < table->columns.count; c++) {
            write_line(out, " ", cell_of(line, c), "");
            if (c == 0 && line->annotation)
                write_line(out, " (", line->annotation, ")");
            fputs(" |", out);
        }
    }
    fputc('\n', out);
}

static void write_table(FILE *out, const struct table *table)
{
    if (table->title)
        write_line(out, "\n## ", table->title, "\n");
    if (table->lines.count)
        write_cells(out, table);
    if (table->footer)
        write_line(out, "\n", table->footer, "\n");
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

static void write_details(FILE *out, const struct document *document)
{
    EACH_AT(fact_at, fact, document->facts) {
        write_line(out, fact_at ? "- **" : "\n## Host and method\n\n- **", fact.name, ":** ");
        write_line(out, "", fact.value, "\n");
    }
    EACH_AT(note_at, note, document->notes) {
        write_line(out, note_at ? "- " : "\n## Notes\n\n- ", note, "\n");
    }
    if (document->result->command.count)
        fprintf(out, "\nRepeat with:\n\n```sh\n%s```\n",
                command_text(&document->result->command, 100));
}

void render_markdown(const struct document *document, FILE *out)
{
    write_line(out, "# ", document->title, "\n");
    if (document->conclusion)
        write_line(out, "\n**", document->conclusion, "**\n");
    EACH(warning, document->result->warnings) {
        write_line(out, "\n> **Warning:** ", warning, "\n");
    }
    EACH(table, document->tables) {
        if (is_shown(document, table))
            write_table(out, table);
    }
    if (document->listing) {
        fputs("\n## Code\n", out);
        write_listing(out, document->listing);
    }
    EACH(notice, document->notices) {
        write_line(out, "\n", notice, "\n");
    }
    if (document->host)
        write_line(out, "\n", document->host, "\n");
    if (document->verbose)
        write_details(out, document);
}
