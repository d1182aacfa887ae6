/* Small string helpers. */
#pragma once

#include "guest/shared/base.h"

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* choices ends in NULL. */
bool is_one_of(const char *text, const char *const *choices);

/* Removes white space from both ends, in place. */
char *trim(char *text);

/* Adds to the string in buffer, after the separator if it is not empty. Cuts at the buffer's end.
 */
void append(char *buffer, size_t size, const char *separator, const char *format, ...) PRINTF(4, 5);

#define APPEND(array, ...) append(array, sizeof(array), __VA_ARGS__)

/* Decimal or 0x hexadecimal, without sign or spaces. */
bool parse_unsigned(const char *text, uint64_t *value);

/* The decimal number at *cursor, which moves past it. */
bool scan_unsigned(const char **cursor, uint64_t *value);

/* Keeps the candidate that is the fewest edits from a mistyped name. Start it zeroed. */
struct suggestion {
    const char *name;
    size_t distance;
};

void suggest(struct suggestion *best, const char *typed, const char *candidate);
