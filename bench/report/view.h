/* A view chooses what people see of one kind of record. */
#pragma once

#include "bench/report/document.h"
#include "host-vmm/base/text.h"

struct view {
    const char *kind, *title;
    const struct column *columns;
    void (*build)(struct document *document);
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
/* New CSV columns go after this, so that those of earlier releases keep their places. */
#define CONTEXT {"", NULL, COLUMN_CONTEXT, false}
/* clang-format on */

/* A new object that maps each value of key to the array of rows that have it, in their order. */
json_t *rows_grouped(const json_t *rows, const char *key);

/* The rows that have the key, in a new array. */
json_t *rows_having(const json_t *rows, const char *key);

/* Adds a note for each distinct reason, remark and missing proof, naming the rows that share it. */
void note_rows(struct document *document);

/* What a profile leaves out, in words; or NULL. */
const char *not_modelled(const json_t *row);

/* host_facts.c */
void add_host_facts(struct document *document);

/* pivot.c. Open one, set cells on its lines in any order, and close it to add it as a table. */
struct pivot {
    struct column columns[MAX_COLUMNS];
    size_t count;
    json_t *lines;
};

struct pivot pivot_open(const char *first_heading);
json_t *pivot_line(struct pivot *pivot, const char *name);
void pivot_set(struct pivot *pivot, json_t *line, const char *heading, const char *text);
void pivot_close(struct pivot *pivot, struct document *document, const char *title);
/* A figure and its verdict in one cell. */
const char *change_with_mark(const json_t *row, const char *path, const char *verdict);
#define MARKS_EXPLAINED                                                                            \
    "After a change, ! means that it is real, ~ that it cannot be told from none, and ? that "     \
    "there "                                                                                       \
    "are too few runs to say."
