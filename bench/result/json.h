/* Null-safe access to JSON. The getters take a value of any type. */
#pragma once

#include <jansson.h>

#include "bench/stats/stats.h"

/* Visits each element of an array as json_t *item. Anything else counts as empty. */
#define FOR_EACH_AT(index, item, array)                                                            \
    for (json_t * item, *index##_array = (json_t *)(array); index##_array; index##_array = NULL)   \
        for (size_t index = 0; ((item) = json_array_get(index##_array, index)); index++)
#define FOR_EACH(item, array) FOR_EACH_AT(unnamed_index_of_##item, item, array)

/* Jansson would otherwise go on without whatever it had no memory for. */
void json_must_allocate(void);

/* path is a key, or keys joined by dots. */
json_t *get_field(const json_t *object, const char *path);
const char *get_text(const json_t *object, const char *path); /* or "" */
double get_number(const json_t *object, const char *path);    /* or NAN */
bool get_flag(const json_t *object, const char *path);
bool text_is(const json_t *object, const char *path, const char *text);
const char *as_text(const json_t *value);
struct interval as_interval(const json_t *figure);

/* An interned text in which bytes that are not UTF-8 have become '?'. */
const char *valid_text(const char *text);
/* A new string. Bytes that are not UTF-8 become '?'. */
json_t *new_text(const char *format, ...) PRINTF(1, 2);
/*
 * JSON cannot hold a file name that is not UTF-8. In a recorded command, each high byte of such a
 * word is the private character U+F700 plus that byte.
 */
const char *command_word(const char *word);
/* The byte that text starts with, in such a word or any other. Moves past it. */
unsigned char command_byte(const char **text);
/* Seven significant digits. NULL if value is not finite. */
json_t *new_number(double value);
/* The object under key, which is made if it is missing. */
json_t *child_object(json_t *object, const char *key);
#define SET_TEXT(object, key, ...) json_object_set_new(object, key, new_text(__VA_ARGS__))
void set_number(json_t *object, const char *key, double value);

json_t *record_rows(const json_t *record);
