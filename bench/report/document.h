/* The one model behind every format: facts, tables and notes, with no layout and no arithmetic. */
#pragma once

#include <stdio.h>

#include "bench/result/json.h"

enum column_kind {
    COLUMN_CONTEXT, /* in CSV: where the back end and the warnings stand, if not at the end */
    COLUMN_TEXT,
    COLUMN_PROSE, /* text that may wrap; the last column */
    COLUMN_VERDICT,
    COLUMN_NUMBER,
    COLUMN_VALUE,    /* a figure, which people see without its interval */
    COLUMN_INTERVAL, /* a figure with it */
};

struct column {
    const char *path;    /* into a row; with '_' for '.', also its CSV name */
    const char *heading; /* NULL: in CSV only */
    enum column_kind kind;
    bool is_change; /* shown with its sign */
};

/* A column without a path ends a list. People are not shown one that no row fills. */
enum { MAX_COLUMNS = 72 };

/* A bar for each row's figure. */
struct chart {
    const char *path, *caption;
};

/* A row's "annotation" is a remark that must stay beside its figures. */
struct table {
    json_t *title;
    struct column columns[MAX_COLUMNS];
    size_t column_count;
    json_t *rows;

    const char *footer;        /* a line below it, or NULL */
    const struct chart *chart; /* what is worth drawing of its rows, or NULL */
    bool chart_only;
};

struct document {
    const json_t *record;
    const char *title;
    json_t *facts, *details; /* label to text; mail has no room for the details */
    struct table *tables;
    size_t table_count;
    const struct column *data_columns; /* CSV is the record's rows under these */
    json_t *notes;
    const char *listing;
    bool one_scale; /* charts of one figure share it, so that their tables can be compared */
};

void document_build(struct document *document, const json_t *record);
void document_free(struct document *document);

/* Takes title and rows. The table is valid until the next one is added. */
struct table *document_add_table(struct document *document, json_t *title,
                                 const struct column *columns, json_t *rows);

/* cells.c */
enum { CELL_SIZE = 64 };

/* A cell as people read it. The answer is in buffer or in the row. */
const char *cell_text(const json_t *row, const struct column *column, char buffer[CELL_SIZE]);
void format_number(char *buffer, size_t size, double value, double scale, bool with_sign);
/* Writes the next byte, or a space for a control character. Returns the bytes that it took. */
size_t write_printable(FILE *out, const char *text);
/* Writes before, then text with everything that could be markup escaped, then after. */
void html_text(FILE *out, const char *before, const char *text, const char *after);
/* With an SI prefix from a thousand up, as in 9.41G. */
const char *with_prefix(double value, double scale, bool with_sign);
/* What an indistinguishable verdict could have found, or "". */
const char *verdict_reach(const json_t *row, const struct column *column);
bool column_is_numeric(const struct column *column);

/* The status that stands in for a row's figures, or NULL. */
const char *row_excuse(const json_t *row);

/* The recorded command as a shell line, continued with backslashes within width columns. */
void write_command(FILE *out, const json_t *words, size_t width);

/* One file each. */
void render_text(const struct document *document, FILE *out);
void render_csv(const struct document *document, FILE *out);
void render_markdown(const struct document *document, FILE *out);
void render_html(const struct document *document, FILE *out);
