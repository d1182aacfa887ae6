/* The one model behind every format: facts, tables and notes, with no layout and no arithmetic. */
#pragma once

#include <stdio.h>

#include "bench/result/comparison.h"
#include "bench/result/convert.h"

enum column_kind {
    COLUMN_CONTEXT, /* in CSV: where the back end and the warnings stand, if not at the end */
    COLUMN_TEXT,
    COLUMN_PROSE, /* text that may wrap; the last column */
    COLUMN_BAR,   /* a chart in characters, which a page has no need of; the last column */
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
/* A table with more rows is a sweep: it is sorted, and its rows get no charts of their own. */
enum { LONG_TABLE = 20 };

/* A bar for each row's figure. */
struct chart {
    const char *path, *caption;
    bool is_level; /* and no change, so it has no sign */
};

/* A row's "annotation" is a remark that must stay beside its figures. */
struct table {
    const char *title;
    struct column columns[MAX_COLUMNS];
    size_t column_count;
    json_t *rows;
    struct index by_name; /* of a pivot's rows */
    struct rows measured; /* those of them that are measurements, for the charts */

    struct groups left_out;    /* the names of rows without figures, by status, for the footer */
    const char *footer;        /* a line below it, or NULL */
    const struct chart *chart; /* what is worth drawing of its rows, or NULL */
    bool chart_only;
    bool is_of_one_exit; /* so what holds for its exit is said once, in its title */
    bool is_optional;    /* it has only the rows that fill its second column, and goes if none do */
};

struct document {
    const struct result *result;
    json_t *record;
    const char *title;
    const char *conclusion;     /* the answer in a sentence or a few, or NULL */
    bool opens_with_conclusion; /* in text too, where it otherwise closes */
    json_t *facts, *details;    /* label to text; mail has no room for the details */
    LIST(struct table *) tables;
    const struct column *data_columns; /* CSV is the record's rows under these */
    json_t *notes, *remarks;
    size_t judged[JUDGED_FAIL + 1]; /* rows, by what the gate made of them */
    const char *listing;
    bool one_scale; /* charts of one figure share it, so that their tables can be compared */
};

void document_build(struct document *document, const struct result *result);
void document_free(struct document *document);

/* cells.c */
/* A cell as people read it. */
const char *cell_text(const json_t *row, const struct column *column);
const char *number_text(double value, double scale, bool with_sign);
/* A whole number for a sentence, or "?" if the record lacks it. */
const char *count_text(double value);
const char *interval_text(struct interval figure, bool with_sign);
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
void write_command(FILE *out, const struct texts *words, size_t width);

/* One file each. */
void render_text(const struct document *document, FILE *out);
void render_csv(const struct document *document, FILE *out);
void render_markdown(const struct document *document, FILE *out);
void render_html(const struct document *document, FILE *out);
/* dashboards/. Each writes nothing, and gives false, if the result has nothing for its format. */
bool render_tap(const struct result *result, FILE *out);
bool render_prometheus(const struct result *result, FILE *out);
bool render_benchmark_action(const struct result *result, FILE *out);
bool render_bencher(const struct result *result, FILE *out);
