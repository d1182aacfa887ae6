/*
 * Finds the documents in a text, each being the output of one start of a tool. A line outside them
 * is a heading, and a line inside one that fits no rule is refused.
 */
#pragma once

#include "bench/import/lines.h"

enum stage {
    ANYWHERE,
    INSIDE, /* a document that is not yet whole */
    /* A document's lines come in this order, so a line of an earlier stage starts another. */
    FIRST_LINE,
    HEAD,
    START,
    BODY,
    SUMMARY,
};

struct line_rule {
    enum stage stage;
    const char *pattern; /* an extended regular expression for the start of the line */
    int (*read)(void *reader, char *line, struct error *error); /* NULL: it bears on no figure */
};

struct grammar {
    const char *tool;
    const struct line_rule *rules; /* the first that fits is taken; the last has no pattern */
    enum stage whole_from;
    const char *last_part;                    /* that a document which is cut short lacks */
    char *(*strip)(void *reader, char *line); /* takes prefixes off; NULL for a time stamp */
    /* In place of rules, for a tool whose every line stands alone. It adds the headings itself. */
    int (*read)(void *reader, char *line, struct error *error);
    int (*end)(void *reader, struct error *error); /* after each whole document; may be NULL */
};

/* A reader starts with this, zeroed. */
struct documents {
    const struct grammar *grammar;
    struct lines lines;
    enum stage stage;    /* ANYWHERE between documents */
    size_t depth;        /* of the mail quoting of this document */
    size_t figure_depth; /* 1 more than that of the figures so far, or 0 */
    struct index sections, figures;
    size_t section, pending; /* each by the line that first opened it */
    size_t headings;
};

/* Changes the text. A message starts with its line's number. */
int documents_read(struct documents *documents, const struct grammar *grammar, char *text,
                   struct error *error);
/* For a rule that finds that its line starts another document. */
int documents_restart(struct documents *documents, struct error *error);
void documents_add_heading(struct documents *documents, const char *line);
/*
 * A mail often holds both sides of a comparison, and they must not become one sample. So this fails
 * if the name stood under another heading, or if any figure stood at another level of quoting.
 */
int documents_add_figure(struct documents *documents, const char *name, struct error *error);
