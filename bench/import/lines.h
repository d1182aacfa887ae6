/* The pieces that every grammar of text is made of. */
#pragma once

#include "lib/base/base.h"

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
