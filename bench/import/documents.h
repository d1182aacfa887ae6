/*
 * Finds the documents in a text, each being the output of one start of a tool. A line outside them
 * is a heading, and a line inside one that fits no rule is refused.
 */
#pragma once

#include "lib/base/base.h"

/* lines.c. The pieces that every grammar of text is made of. */
#define DIGITS "0123456789"

struct lines {
    char *rest; /* NULL once a last line without a newline has been taken */
    size_t number;
    size_t depth; /* of the current line's mail quoting */
};

/* The next line, trimmed and without mail quoting, or NULL. */
char *next_line(struct lines *lines);
/* Undoes quoted-printable, if the text is that. */
void mail_decode(struct bytes *text);
/*
 * What follows the pattern at the start of text, or NULL. In a pattern, # is a number, @ a word of
 * letters, a space any blanks, and ~ a word of anything.
 */
char *match_prefix(const char *text, const char *pattern);
/* The line without the time that ts, dmesg, journalctl, a CI system or iperf3 put before it. */
char *skip_stamp(char *line);
/* Splits in place at any of the separators, skipping empty words. Returns how many there are. */
size_t split_words(char *line, const char *separators, char **words, size_t room);
/* Digits with an optional fraction. One like 2.026 is refused: the dot may group thousands. */
bool parse_plain_number(const char *text, double *value);
/* The fraction that the digits after a decimal mark, of any locale, stand for. */
double fraction_after(const char *mark);
/* A number with a prefix such as k or M, each of which is step times the one before. */
double scaled_number(const char *text, double step);
/* Each list ends in NULL. */
bool starts_with_any(const char *text, const char *const *prefixes);
bool contains_any(const char *text, const char *const *parts);

/* documents.c */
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
    int (*read)(void *reader, char *line); /* NULL: it bears on no figure */
};

struct grammar {
    const char *tool;
    const struct line_rule *rules; /* the first that fits is taken; the last has no pattern */
    enum stage whole_from;
    const char *last_part;                    /* that a document which is cut short lacks */
    char *(*strip)(void *reader, char *line); /* takes prefixes off; NULL for a time stamp */
    /* In place of rules, for a tool whose every line stands alone. It adds the headings itself. */
    int (*read)(void *reader, char *line);
    int (*end)(void *reader); /* after each whole document; may be NULL */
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
int documents_read(struct documents *documents, const struct grammar *grammar, char *text);
/* For a rule that finds that its line starts another document. */
int documents_restart(struct documents *documents);
void documents_add_heading(struct documents *documents, const char *line);
/*
 * A mail often holds both sides of a comparison, and they must not become one sample. So this fails
 * if the name stood under another heading, or if any figure stood at another level of quoting.
 */
int documents_add_figure(struct documents *documents, const char *name);
