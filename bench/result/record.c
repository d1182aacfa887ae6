/* Null-safe access to a record. */
#include "bench/result/record.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host-vmm/base/text.h"

json_t *record_new(const char *kind)
{
    return json_pack("{ss si ss ss s{} s[] s[]}", "format", "exitbench", "version", FORMAT_VERSION,
                     "kind", kind, "tool_version", EXITBENCH_VERSION, "host", "warnings",
                     "results");
}

json_t *record_rows(const json_t *record)
{
    return json_object_get(record, "results");
}

bool record_is_measured(const json_t *record)
{
    static const char *const kinds[] = {"", "measure", "standalone", "wrap", "io", "import", NULL};
    return is_one_of(get_text(record, "kind"), kinds);
}

json_t *record_add_row(json_t *record)
{
    json_t *row = json_object();
    json_array_append_new(record_rows(record), row);
    return row;
}

static json_t *format_text(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return NULL;
    json_t *value = json_string(text);
    if (!value) {
        for (char *c = text; *c; c++)
            if (*c & 0x80)
                *c = '?';
        value = json_string(text);
    }
    free(text);
    return value;
}

json_t *new_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *value = format_text(format, arguments);
    va_end(arguments);
    return value;
}

void record_warn(json_t *record, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    array_add_once(child_array(record, "warnings"), format_text(format, arguments));
    va_end(arguments);
}

void record_mark_functional(json_t *record, const char *why)
{
    set_flag(record, "functional_only", true);
    record_warn(record,
                "Functional only: %s, so the figures show that the code ran and say nothing about "
                "cost on hardware.",
                why);
}

json_t *get(const json_t *object, const char *path)
{
    for (;;) {
        size_t length = strcspn(path, ".");
        char key[64];
        if (!path[length] || length >= sizeof(key))
            return json_object_get(object, path);
        *(char *)mempcpy(key, path, length) = '\0';
        object = json_object_get(object, key);
        path += length + 1;
    }
}

const char *as_text(const json_t *value)
{
    const char *text = json_string_value(value);
    return text ? text : "";
}

const char *get_text(const json_t *object, const char *path)
{
    return as_text(get(object, path));
}

double get_number(const json_t *object, const char *path)
{
    const json_t *value = get(object, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool get_flag(const json_t *object, const char *path)
{
    const json_t *value = get(object, path);
    return json_is_true(value);
}

bool text_is(const json_t *object, const char *path, const char *text)
{
    return strcmp(get_text(object, path), text) == 0;
}

struct interval get_interval(const json_t *object, const char *path)
{
    const json_t *figure = get(object, path);
    return (struct interval){get_number(figure, "value"), get_number(figure, "low"),
                             get_number(figure, "high"), NAN};
}

double *get_numbers(const json_t *array, size_t *count)
{
    double *values = allocate(json_array_size(array), sizeof(*values));
    *count = 0;
    FOR_EACH(item, array) {
        if (json_is_number(item))
            values[(*count)++] = json_number_value(item);
    }
    return values;
}

json_t *new_number(double value)
{
    char digits[32];
    snprintf(digits, sizeof(digits), "%.7g", value);
    return json_real(strtod(digits, NULL) + 0.0); /* adding 0 turns -0 into 0 */
}

json_t *child_object(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

json_t *child_array(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

void set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, new_number(value));
}

void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

void set_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

void set_interval(json_t *object, const char *key, struct interval interval)
{
    if (!isfinite(interval.value))
        return;
    json_t *figure = json_object();
    set_number(figure, "value", interval.value);
    set_number(figure, "low", interval.low);
    set_number(figure, "high", interval.high);
    json_object_set_new(object, key, figure);
}

void copy_fields(json_t *to, const json_t *from, const char *const *keys)
{
    for (; *keys; keys++)
        json_object_set(to, *keys, json_object_get(from, *keys));
}

bool array_has(const json_t *array, const json_t *value)
{
    FOR_EACH(item, array) {
        if (json_equal(item, value))
            return true;
    }
    return false;
}

void array_add_once(json_t *array, json_t *value)
{
    if (array_has(array, value))
        json_decref(value);
    else
        json_array_append_new(array, value);
}

bool row_is_ok(const json_t *row)
{
    return text_is(row, "status", "ok");
}

void row_withdraw(json_t *row, const char *status, const char *reason)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(row, next, key, value)
    {
        if (get(value, "value"))
            json_object_del(row, key);
    }
    json_object_del(row, "launches");
    json_object_del(row, "distribution");
    SET_TEXT(row, "status", "%s", status);
    SET_TEXT(row, "reason", "%s", reason);
}

void row_add_launch(json_t *row, const char *series, double value)
{
    /* A gap stays in place, so that series remain paired launch by launch. */
    json_array_append_new(child_array(child_object(row, "launches"), series),
                          isfinite(value) ? new_number(value) : json_null());
}

const char *row_subject(const json_t *row)
{
    return get_text(row, get(row, "workload") ? "workload" : "exit");
}
