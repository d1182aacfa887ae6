/*
 * What people see of a result, in every format for them: tables of text, with no layout.
 *
 * The short form is the tables that are no detail, the conclusion, the host's line and the
 * warnings. With --verbose there are the title, the facts, all tables and the notes as well.
 */
#pragma once

#include "bench/result/result.h"

/* A line of CSV must carry its caveats with it, since it will be sorted away from the others. */
#define CSV_CONTEXT " /host.backend /functional_only /warnings"

enum column_kind {
    COLUMN_TEXT,
    COLUMN_PROSE, /* text that may wrap; the last column */
    COLUMN_VERDICT,
    COLUMN_NUMBER,
};

struct column {
    const char *heading;
    enum column_kind kind;
};

enum {
    MAX_COLUMNS = 72,
    LONG_TABLE = 20, /* a table with more lines is a sweep, whose rows get no charts of their own */
};

struct line {
    struct table *table;
    struct texts cells;           /* by column; those that are not set are "" or missing */
    const char *annotation;       /* a remark that must stay beside its figures */
    struct interval bar;          /* what a chart draws of it */
    const char *bar_text, *state; /* of a host: the bar's label, and the word that colours it */
};

struct table {
    const char *title, *footer; /* each may be NULL */
    LIST(struct column) columns;
    LIST(struct line *) lines;
    const char *chart;    /* the caption of its lines' bars, or NULL for no chart */
    struct rows measured; /* for the charts of launches and distributions */
    bool is_detail;
};

struct document {
    const struct result *result;
    bool verbose, is_page;
    const char *title, *host;
    /* The fields of CSV. +- ends one that is a figure, and / begins one that is not the row's. */
    const char *csv;
    const char *conclusion; /* the answer in a sentence, or NULL */
    bool opens_with_conclusion;
    struct texts notices; /* lines that follow it even in the short form */
    struct properties facts;
    LIST(struct table *) tables;
    struct texts notes;
    struct groups remarks; /* the names of rows, by what is to be noted of them */
    const char *listing;
};

const char *cell_of(const struct line *line, size_t column);
bool is_shown(const struct document *document, const struct table *table);

/* With commas between the thousands, if a page is being written. */
const char *with_separators(const char *number);
/* scale is the size of the figure that the number belongs to, and sets the decimals. */
const char *number_text(double value, double scale, bool with_sign);
/* A whole number for a sentence, or "?" if the record lacks it. */
const char *count_text(double value);
const char *interval_text(struct interval figure, bool with_sign);
/* Each is "" for an unknown value. */
const char *value_text(double value);
const char *percent_text(double percent);
/* As in "1.2 cores" or "3.4% of one core". */
const char *cores_in_words(double cores);
/* With an SI prefix from a thousand up, as in 9.41G. */
const char *with_prefix(double value, double scale, bool with_sign);
const char *rate_text(struct interval figure, bool with_sign);
const char *verdict_text(enum verdict verdict);

/* markup.c. Writes the next byte, or a space for a control character. Returns the bytes taken. */
size_t write_printable(FILE *out, const char *text);
/* Writes before, and then the text with a mark in front of each special character. */
void write_escaped(FILE *out, const char *before, const char *text, const char *special, char mark);
/* Writes before, then text with everything that could be markup escaped, then after. */
void html_text(FILE *out, const char *before, const char *text, const char *after);
/* The recorded command as a shell line, continued with backslashes within width columns. */
const char *command_text(const struct texts *words, size_t width);

/* One file each. */
void render_text(const struct document *document, FILE *out);
/* Wraps a text as render_text() does. */
void write_paragraph(FILE *out, const char *text);
void render_csv(const struct document *document, FILE *out);
void render_markdown(const struct document *document, FILE *out);
void render_html(const struct document *document, FILE *out);
/* dashboards/. Each writes nothing, and gives false, if the result has nothing for its format. */
bool render_tap(const struct result *result, FILE *out);
bool render_prometheus(const struct result *result, FILE *out);
bool render_benchmark_action(const struct result *result, FILE *out);
bool render_bencher(const struct result *result, FILE *out);
