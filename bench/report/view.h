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

/* host_facts.c */
void add_host_facts(struct document *document);
