/* A view chooses what people see of one kind of result. It decides from the typed result. */
#pragma once

#include "bench/report/dashboards/dashboards.h"

struct view {
    const struct kind *kind;
    const char *title, *csv; /* see struct document */
    void (*build)(struct document *document, const struct result *result);
    /* The rest may be left out. Without the first two, dashboards get the measured rows. */
    void (*add_samples)(struct samples *samples, const struct result *result);
    void (*add_tests)(struct test_points *points, const struct result *result);
    void (*draw)(FILE *out, const struct result *result); /* its own charts, on a page */
    bool may_lack_samples;                                /* and is written all the same */
};

const struct view *view_of(const struct result *result);

#define VIEW(name, ...)                                                                            \
    static const struct view name##_view = {.kind = __VA_ARGS__};                                  \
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

/* names.c */
#define ON_TOP "on top of the kernel's barrier"
/* What tells a row from the others in a table of mixed ones. */
const char *key_name(const struct row_key *key);
/* The name with what it came to here, and with a star if its effect was not shown. */
const char *marked_name(const struct row *row, const char *name);
const char *unit_of_row(const struct row *row);
/* "at least", "estimate" or NULL. */
const char *basis_in_words(enum basis basis);
/* What one iteration of the row's loop is, as in "VM exit". */
const char *event_name(const struct row_key *key);
/* As in "with the core shared"; NULL if it was alone, or if that is not known. */
const char *state_in_words(const struct row *row);

/* glossary.c. Each part of a term may be NULL. */
struct term {
    const char *words; /* with | between */
    const char *brief; /* of a mitigation, for a table */
    const char *meaning;
};

struct term term_of(const char *word);
/* All but the names of mitigations, with | between. */
const char *glossary_words(void);
