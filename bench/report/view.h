/* A view chooses what people see of one kind of result. It decides from the typed result. */
#pragma once

#include "bench/report/document.h"
#include "lib/base/text.h"

struct view {
    enum kind kind;
    const char *title;
    const struct column *columns;
    void (*build)(struct document *document, const struct result *result);
};

#define VIEW(name, ...)                                                                            \
    static const struct view name##_view = {__VA_ARGS__};                                          \
    REGISTER(struct view, views, name##_view)

/* clang-format off */
#define TEXT(path, heading) {path, heading, COLUMN_TEXT, false}
#define PROSE(path, heading) {path, heading, COLUMN_PROSE, false}
#define VERDICT(path, heading) {path, heading, COLUMN_VERDICT, false}
#define NUMBER(path, heading) {path, heading, COLUMN_NUMBER, false}
#define VALUE(path, heading) {path, heading, COLUMN_VALUE, false}
#define INTERVAL(path, heading) {path, heading, COLUMN_INTERVAL, false}
#define SIGNED_VALUE(path, heading) {path, heading, COLUMN_VALUE, true}
#define SIGNED_INTERVAL(path, heading) {path, heading, COLUMN_INTERVAL, true}
#define BAR(path) {path, "", COLUMN_BAR, false}
/* New CSV columns go after this, so that those of earlier releases keep their places. */
#define CONTEXT {"", NULL, COLUMN_CONTEXT, false}
/* clang-format on */

struct table *add_table(struct document *document, const struct column *columns, const char *title);
struct table *add_optional_table(struct document *document, const struct column *columns,
                                 const char *title);
/* A row with the item's fields, or with no schema an empty one; and the cell "name", if given. */
json_t *add_line(struct table *table, schema_fn *schema, const void *item, const char *name);
/* Adds to what is said beside a row. text may be NULL. */
void annotate(json_t *line, const char *text);
#define ADD_FACT(document, label, ...) SET_TEXT((document)->facts, label, __VA_ARGS__)
#define ADD_NOTE(document, ...) ADD_TEXT((document)->notes, __VA_ARGS__)

/* Each distinct reason, remark and missing proof gets one note, naming the rows that share it. */
void note_row(struct document *document, const struct row *row);
/* The names, or of a long list the first few and a count. */
const char *names_in_brief(const struct texts *names);
/* What a profile leaves out, in words; or NULL. */
const char *not_modelled(const struct row *row);

/* host_facts.c */
void add_host_facts(struct document *document);

/* pivot.c. For a table whose columns are found in the data. Its cells may be set in any order. */
struct table *add_pivot(struct document *document, const char *first_heading, const char *title);
json_t *pivot_line(struct table *pivot, const char *name);
void pivot_set(struct table *pivot, json_t *line, const char *heading, const char *text);
/* A figure and its verdict in one cell. */
const char *change_with_mark(struct interval change, enum verdict verdict);
#define MARKS_EXPLAINED                                                                            \
    "After a change, ! means that it is real, ~ that it cannot be told from none, and ? that "     \
    "there are too few runs to say."
