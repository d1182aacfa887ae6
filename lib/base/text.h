/* Small string helpers. */
#pragma once

#include <stdarg.h>
#include <stdio.h>

#include "lib/method/base.h"

/*
 * Formats an interned text: it lasts until the program ends, and is stored once. So structures
 * share texts without owning them, and ten thousand results that say the same things stay small.
 */
const char *textf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
const char *vtextf(const char *format, va_list arguments) __attribute__((returns_nonnull));
/* 1 for the first text that is given for a set, 2 for the next that differs, and so on. */
size_t ordinal_in(const char *set, const char *text);
/* For a fuzzer, between inputs. It forgets the ordinals too. */
void forget_interned_texts(void);
/* Adds a remark to an interned text, which may be NULL, after a semicolon. */
void remark(const char **text, const char *format, ...) PRINTF(2, 3);

/* A stream, and the interned text of all that was written to it. */
struct writer {
    FILE *out;
    char *text;
    size_t size;
};

void writer_open(struct writer *writer);
const char *writer_close(struct writer *writer);

/* What the user types to start us, without any folder but the checkout's. */
const char *own_command(void);

/* These two take NULL for "". */
bool same_text(const char *a, const char *b);
const char *or_else(const char *text, const char *fallback);

/* The bytes of the control character, C0 or C1 in UTF-8, that text starts with; or 0. */
size_t control_length(const char *text);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* choices ends in NULL. */
bool is_one_of(const char *text, const char *const *choices);

/* One that may be changed. */
char *text_copy(const char *text);

/* Removes white space from both ends, in place. */
char *text_trim(char *text);

/* Adds to the string in buffer, after the separator unless it is empty. Cuts at the end. */
void text_append(char *buffer, size_t size, const char *separator, const char *format, ...)
    PRINTF(4, 5);

#define APPEND(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

/* Decimal or 0x hexadecimal, without sign or spaces. */
bool parse_unsigned(const char *text, uint64_t *value);

/* The decimal number at *cursor, which moves past it. */
bool scan_unsigned(const char **cursor, uint64_t *value);

/* Keeps the candidate that is the fewest edits from a mistyped name. Start it zeroed. */
struct suggestion {
    const char *name;
    size_t distance, typed_length;
};

void suggest(struct suggestion *best, const char *typed, const char *candidate);
/* "; did you mean 'NAME'?" if it is close, and otherwise ".". */
const char *suggestion_text(const struct suggestion *best);
