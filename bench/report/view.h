/* A view chooses what people see of one kind of result. It decides from the typed result. */
#pragma once

#include "bench/report/document.h"
#include "lib/base/text.h"

struct view {
    enum kind kind;
    const char *title, *csv; /* see struct document */
    void (*build)(struct document *document, const struct result *result);
};

#define VIEW(name, ...)                                                                            \
    static const struct view name##_view = {__VA_ARGS__};                                          \
    REGISTER(struct view, views, name##_view)

/*
 * A table gets its columns as cells are set, in the order in which their headings first come. One
 * that no line fills is not shown, and neither is a table with no lines and no footer.
 */
struct table *add_table(struct document *document, const char *title);
struct table *add_detail(struct document *document, const char *title);
/* name is the line's first cell, under that heading. */
struct line *add_line(struct table *table, const char *heading, const char *name);
/* text may be NULL. */
void set_cell(struct line *line, const char *heading, enum column_kind kind, const char *text);
#define set_text(line, heading, text) set_cell(line, heading, COLUMN_TEXT, text)
#define set_prose(line, heading, text) set_cell(line, heading, COLUMN_PROSE, text)
#define set_figure(line, heading, text) set_cell(line, heading, COLUMN_NUMBER, text)
/* Adds to what is said beside a line. text may be NULL. */
void annotate(struct line *line, const char *text);

#define ADD_FACT(document, label, ...)                                                             \
    PUSH((document)->facts, ((struct property){label, textf(__VA_ARGS__)}))
#define ADD_NOTE(document, ...) PUSH((document)->notes, textf(__VA_ARGS__))
#define ADD_NOTICE(document, ...) PUSH((document)->notices, textf(__VA_ARGS__))

/* Each distinct remark gets one note, which names the rows that share it. text may be NULL. */
void note_key(struct document *document, const struct row_key *key, const char *text);
/* The same for a row's reason, route, remark and missing proof. */
void note_row(struct document *document, const struct row *row);
/* The names, or of a long list the first few and a count. */
const char *names_in_brief(const struct texts *names);
/* What a profile leaves out, in words; or NULL. */
const char *not_modelled(const struct row *row);

/* host_facts.c */
void add_host_facts(struct document *document);
/* A CPU's name without its trade marks. */
const char *cpu_in_brief(const struct host_record *host);
