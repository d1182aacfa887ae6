/* Null-safe access to JSON. */
#include "bench/result/json.h"

#include "bench/result/result.h"

static void *allocate_or_die(size_t size)
{
    return allocated(malloc(size));
}

void json_must_allocate(void)
{
    json_set_alloc_funcs(allocate_or_die, free);
}

json_t *record_rows(const json_t *record)
{
    return json_object_get(record, "results");
}

json_t *new_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    text = allocated(text);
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

const char *valid_text(const char *text)
{
    json_auto_t *value = new_text("%s", text);

    return textf("%s", as_text(value));
}

json_t *get_field(const json_t *object, const char *path)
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
    return as_text(get_field(object, path));
}

double get_number(const json_t *object, const char *path)
{
    const json_t *value = get_field(object, path);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

bool get_flag(const json_t *object, const char *path)
{
    const json_t *value = get_field(object, path);
    return json_is_true(value);
}

bool text_is(const json_t *object, const char *path, const char *text)
{
    return strcmp(get_text(object, path), text) == 0;
}

struct interval as_interval(const json_t *figure)
{
    if (!figure)
        return NO_FIGURE;
    return (struct interval){get_number(figure, "value"), get_number(figure, "low"),
                             get_number(figure, "high"), NAN};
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

void set_number(json_t *object, const char *key, double value)
{
    json_object_set_new(object, key, new_number(value));
}

const char *command_word(const char *word)
{
    json_t *valid = json_string(word);
    const char *kept = "";

    json_decref(valid);
    if (valid)
        return word;
    for (const unsigned char *c = (const unsigned char *)word; *c; c++)
        kept = *c < 0x80 ? textf("%s%c", kept, *c)
                         : textf("%s\xef%c%c", kept, 0x9c | *c >> 6, 0x80 | (*c & 0x3f));
    return kept;
}

unsigned char command_byte(const char **text)
{
    const unsigned char *c = (const unsigned char *)*text;
    bool is_raw = c[0] == 0xef && (c[1] & 0xfe) == 0x9e && c[2];

    *text += is_raw ? 3 : 1;
    return is_raw ? (unsigned char)((c[1] & 3) << 6 | (c[2] & 0x3f)) : c[0];
}

void result_drop_document(struct result *result)
{
    json_decref(result->document);
    result->document = NULL;
}
