/* The one converter between described structures and JSON. */
#include "bench/result/convert.h"

#define LARGEST_INTEGER 9e18

static void write_fields(schema_fn *schema, const void *object, json_t *into);

static json_t *new_integer(double value)
{
    return fabs(value) < LARGEST_INTEGER ? json_integer((json_int_t)value) : NULL;
}

static json_t *new_figure(struct interval figure)
{
    if (!isfinite(figure.value))
        return NULL;
    json_t *object = json_object();
    set_number(object, "value", figure.value);
    set_number(object, "low", figure.low);
    set_number(object, "high", figure.high);
    return object;
}

static json_t *new_series(const struct series *series, json_t *(*new_item)(double))
{
    json_t *array = json_array();
    EACH(value, *series) {
        json_t *item = new_item(value);
        json_array_append_new(array, item ? item : json_null());
    }
    return array;
}

static json_t *schema_to_json(schema_fn *schema, const void *object)
{
    json_t *made = json_object();
    write_fields(schema, object, made);
    return made;
}

static json_t *new_collection(const struct field *field, const void *member)
{
    bool is_array = field->type == FIELD_TEXTS || field->type == FIELD_LIST;
    json_t *made = is_array ? json_array() : json_object();
    const struct series *set = member;
    switch (field->type) {
    case FIELD_TEXTS:
        EACH(text, *(const struct texts *)member) {
            json_array_append_new(made, new_text("%s", text));
        }
        break;
    case FIELD_PROPERTIES:
        EACH(property, *(const struct properties *)member) {
            SET_TEXT(made, property.name, "%s", property.value);
        }
        break;
    case FIELD_SERIES_SET:
        for (size_t i = 0; i < METRICS; i++)
            if (set[i].count)
                json_object_set_new(made, metrics[i].name, new_series(&set[i], new_number));
        break;
    case FIELD_LIST:
        EACH(item, *(const struct pointers *)member) {
            json_array_append_new(made, schema_to_json(field->detail, item));
        }
        break;
    default:
        EACH(item, *(const struct pointers *)member) {
            json_object_set_new(made, *(const char **)item, schema_to_json(field->detail, item));
        }
    }
    return made;
}

/* NULL if the value is unknown. */
static json_t *new_value(const struct field *field, const void *member)
{
    const char *const *text = member, *const *names = field->detail;
    const unsigned *choice = member;
    const int64_t *count = member;
    const bool *mark = member;
    const struct kind *const *kind = member;
    switch (field->type) {
    case FIELD_TEXT:
        return *text ? new_text("%s", *text) : NULL;
    case FIELD_NUMBER:
        return new_number(*(const double *)member);
    case FIELD_INTEGER:
        return new_integer(*(const double *)member);
    case FIELD_COUNT:
        return *count == NO_COUNT ? NULL : json_integer(*count);
    case FIELD_MARK:
        return *mark || field->is_always_written ? json_boolean(*mark) : NULL;
    case FIELD_FLAG:
        return *choice ? json_boolean(*choice == FLAG_YES) : NULL;
    case FIELD_CHOICE:
        return *choice ? json_string(names[*choice]) : NULL;
    case FIELD_KIND:
        return (*kind)->name[0] ? json_string((*kind)->name) : NULL;
    case FIELD_FIGURE:
        return new_figure(*(const struct interval *)member);
    case FIELD_SERIES:
        return new_series(member, new_number);
    case FIELD_INTEGERS:
        return new_series(member, new_integer);
    case FIELD_GROUP:
        return schema_to_json(field->detail, member);
    default:
        return new_collection(field, member);
    }
}

/* Takes the value, which may be NULL. A name with a dot is that of a field within a group. */
static void set_field(json_t *into, const char *name, json_t *value)
{
    const char *dot = strchr(name, '.');

    if (dot && value)
        into = child_object(into, textf("%.*s", (int)(dot - name), name));
    json_object_set_new(into, dot ? dot + 1 : name, value);
}

static void write_field(const struct field *field, const void *member, json_t *into)
{
    const struct interval *figures = member;
    if (!field->name) {
        write_fields(field->detail, member, into);
    } else if (field->type == FIELD_FIGURES) {
        for (size_t i = 0; i < METRICS; i++)
            set_field(into, metrics[i].name, new_figure(figures[i]));
    } else {
        json_auto_t *value = new_value(field, member);
        bool holds_values = json_is_array(value) || json_is_object(value);
        bool is_empty = holds_values && !json_array_size(value) && !json_object_size(value);
        if (!is_empty || field->is_always_written)
            set_field(into, field->name, json_incref(value));
    }
}

static void write_fields(schema_fn *schema, const void *object, json_t *into)
{
    struct row saved;

    if (schema == &row_schema) {
        saved = row_as_saved(object);
        object = &saved;
    }
    for (const struct field *field = schema().fields; !field_is_last(field); field++)
        write_field(field, (const char *)object + field->offset, into);
}

/* A saved result gains only these from being read. */
static json_t *amended(json_t *document, const json_t *fresh)
{
    json_t *copy = json_deep_copy(document);
    if (get_flag(fresh, "functional_only") && !get_field(copy, "functional_only")) {
        json_object_set(copy, "functional_only", json_true());
        json_object_set(copy, "warnings", get_field(fresh, "warnings"));
    }
    json_object_set(copy, "baseline", get_field(fresh, "baseline"));
    FOR_EACH_AT(row_index, row, record_rows(copy)) {
        const json_t *read = json_array_get(record_rows(fresh), row_index);
        json_t *versus = get_field(read, "versus");
        json_object_set(row, "on_top_of", get_field(read, "on_top_of"));
        json_object_set(row, "quoted", get_field(read, "quoted"));
        if (versus)
            json_object_set(row, "versus", versus);
        else if (!json_equal(get_field(document, "baseline"), get_field(fresh, "baseline")))
            json_object_del(row, "versus");
    }
    return copy;
}

json_t *result_known_fields(const struct result *result)
{
    json_t *record = json_pack("{ss si}", "format", "exitbench", "version", FORMAT_VERSION);
    write_fields(&result_schema, result, record);
    for (size_t i = 0; result->kind->own_row && i < result->rows.count; i++)
        write_fields(result->kind->own_row, result->rows.items[i]->own,
                     json_array_get(record_rows(record), i));
    if (result->body)
        write_fields(result->kind->body, result->body, record);
    return record;
}

json_t *result_to_json(const struct result *result)
{
    json_auto_t *record = result_known_fields(result);
    return result->document ? amended(result->document, record) : json_incref(record);
}

static void read_fields(schema_fn *schema, void *object, const json_t *from);

static double number_in(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void read_series(struct series *series, const json_t *array)
{
    FOR_EACH(item, array) {
        PUSH(*series, number_in(item));
    }
}

static void *schema_from_json(schema_fn *schema, const json_t *from)
{
    void *object = schema_new(schema);
    read_fields(schema, object, from);
    return object;
}

static void read_value(const struct field *field, void *member, json_t *value)
{
    unsigned *choice = member;
    struct series *set = member;
    const char *name;
    json_t *inner;
    switch (field->type) {
    case FIELD_TEXT:
        *(const char **)member = json_is_string(value) ? textf("%s", as_text(value)) : NULL;
        break;
    case FIELD_NUMBER:
    case FIELD_INTEGER:
        *(double *)member = number_in(value);
        break;
    case FIELD_COUNT:
        *(int64_t *)member = as_count(number_in(value));
        break;
    case FIELD_MARK:
        *(bool *)member = json_is_true(value);
        break;
    case FIELD_FLAG:
        *choice = flag_of(json_is_true(value));
        break;
    case FIELD_CHOICE:
        *choice = choice_named(field->detail, as_text(value));
        break;
    case FIELD_KIND:
        *(const struct kind **)member = kind_named(as_text(value));
        break;
    case FIELD_FIGURE:
        *(struct interval *)member = as_interval(value);
        break;
    case FIELD_SERIES:
    case FIELD_INTEGERS:
        read_series(member, value);
        break;
    case FIELD_GROUP:
        read_fields(field->detail, member, value);
        break;
    case FIELD_TEXTS:
        FOR_EACH(item, value) {
            PUSH(*(struct texts *)member, textf("%s", as_text(item)));
        }
        break;
    case FIELD_PROPERTIES:
        json_object_foreach(value, name, inner) {
            struct property property = {textf("%s", name), textf("%s", as_text(inner))};
            PUSH(*(struct properties *)member, property);
        }
        break;
    case FIELD_SERIES_SET:
        for (size_t i = 0; i < METRICS; i++)
            read_series(&set[i], json_object_get(value, metrics[i].name));
        break;
    case FIELD_LIST:
        FOR_EACH(item, value) {
            PUSH(*(struct pointers *)member, schema_from_json(field->detail, item));
        }
        break;
    default:
        json_object_foreach(value, name, inner) {
            const char **item = schema_from_json(field->detail, inner);
            *item = textf("%s", name);
            PUSH(*(struct pointers *)member, item);
        }
    }
}

static void read_fields(schema_fn *schema, void *object, const json_t *from)
{
    for (const struct field *field = schema().fields; !field_is_last(field); field++) {
        void *member = (char *)object + field->offset;
        struct interval *figures = member;
        if (!field->name) {
            read_fields(field->detail, member, from);
        } else if (field->type == FIELD_FIGURES) {
            for (size_t i = 0; i < METRICS; i++)
                figures[i] = as_interval(get_field(from, metrics[i].name));
        } else if (get_field(from, field->name)) {
            read_value(field, member, get_field(from, field->name));
        }
    }
}

/* They have a region of their own, so that they can go before their result does. */
static void read_rows(struct result *result, const json_t *rows)
{
    struct region *outer = region_enter(result->row_memory);

    FOR_EACH(saved, rows) {
        struct row *row = result_add_row(result);

        read_fields(&row_schema, row, saved);
        if (row->own)
            read_fields(result->kind->own_row, row->own, saved);
    }
    region_enter(outer);
}

struct result *result_from_json(json_t *document)
{
    json_auto_t *without_rows = json_copy(document);

    json_object_del(without_rows, "results");
    struct result *result = schema_from_json(&result_schema, without_rows);
    result->row_memory = region_new();
    if (!result_is(result, KIND_HAS_OWN_ROWS))
        read_rows(result, record_rows(document));
    if (result->kind->body)
        result->body = schema_from_json(result->kind->body, document);
    result->document = json_incref(document);
    return result;
}

struct result *result_copy(const struct result *result)
{
    json_auto_t *record = result_to_json(result);
    struct result *copy = result_from_json(record);

    result_drop_document(copy);
    return copy;
}
