/*
 * A result is its JSON document (docs/result-format.md), in memory as on disk, so a field that
 * this release does not know survives being read and written. Getters accept NULL and any type.
 */
#pragma once

#include <jansson.h>

#include "bench/stats/stats.h"
#include "host-vmm/base/error.h"

#define EXITBENCH_VERSION "1.0.0"
enum { FORMAT_VERSION = 1 };

/* Visits each element of an array as json_t *item. Anything else counts as empty. */
#define FOR_EACH(item, array)                                                                      \
    for (json_t * item, *item##_array = (json_t *)(array), *item##_once = item##_array;            \
         item##_once; item##_once = NULL)                                                          \
        for (size_t item##_index = 0; ((item) = json_array_get(item##_array, item##_index));       \
             item##_index++)

json_t *record_new(const char *kind);
json_t *record_rows(const json_t *record);

/* Whether its rows are measurements, as opposed to checks or figures derived from others. */
bool record_is_measured(const json_t *record);

/* Appends an empty row, which the record owns. */
json_t *record_add_row(json_t *record);

/* Adds a warning unless the record has it already. */
void record_warn(json_t *record, const char *format, ...) PRINTF(2, 3);

/* Marks figures that say nothing about hardware, and warns with why. */
void record_mark_functional(json_t *record, const char *why);

/* path is a key, or keys joined by dots. */
json_t *get(const json_t *object, const char *path);
const char *get_text(const json_t *object, const char *path); /* or "" */
double get_number(const json_t *object, const char *path);    /* or NAN */
bool get_flag(const json_t *object, const char *path);
bool text_is(const json_t *object, const char *path, const char *text);
struct interval get_interval(const json_t *object, const char *path);
const char *as_text(const json_t *value);

/* An array's numbers, in memory that the caller frees. */
double *get_numbers(const json_t *array, size_t *count);

/* A new string. Bytes that are not UTF-8 become '?'. */
json_t *new_text(const char *format, ...) PRINTF(1, 2);

/* Seven significant digits. NULL if value is not finite. */
json_t *new_number(double value);

/* The object or array under key, which is made if it is missing. */
json_t *child_object(json_t *object, const char *key);
json_t *child_array(json_t *object, const char *key);

#define SET_TEXT(object, key, ...) json_object_set_new(object, key, new_text(__VA_ARGS__))
#define ADD_TEXT(array, ...) json_array_append_new(array, new_text(__VA_ARGS__))
void set_number(json_t *object, const char *key, double value);
void set_count(json_t *object, const char *key, uint64_t count);
void set_flag(json_t *object, const char *key, bool flag);
void set_interval(json_t *object, const char *key, struct interval interval);
void copy_fields(json_t *to, const json_t *from, const char *const *keys);

/* Whether an array holds an equal element; the second adds value, which it takes, if not. */
bool array_has(const json_t *array, const json_t *value);
void array_add_once(json_t *array, json_t *value);

bool row_is_ok(const json_t *row);

/* Gives a row another status than ok, and takes its figures away. */
void row_withdraw(json_t *row, const char *status, const char *reason);

/* Adds one launch's value to the row's series of that name. */
void row_add_launch(json_t *row, const char *series, double value);

/* What rows are compared within: the workload if there is one, else the exit. */
const char *row_subject(const json_t *row);
