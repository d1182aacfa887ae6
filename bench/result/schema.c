/* What can be done to any described structure without JSON. */
#include "bench/result/schema.h"

#include "bench/result/result.h"

unsigned choice_named(const char *const *names, const char *name)
{
    for (unsigned i = 0; names[i]; i++)
        if (same_text(names[i], name))
            return i;
    return 0;
}

void schema_blank(schema_fn *schema, void *object)
{
    memset(object, 0, schema().size);
    for (const struct field *field = schema().fields; !field_is_last(field); field++) {
        void *member = (char *)object + field->offset;
        struct interval *figures = member;
        if (field->type == FIELD_NUMBER || field->type == FIELD_INTEGER)
            *(double *)member = NAN;
        else if (field->type == FIELD_COUNT)
            *(int64_t *)member = NO_COUNT;
        else if (field->type == FIELD_FIGURE)
            *figures = NO_FIGURE;
        else if (field->type == FIELD_KIND)
            *(const struct kind **)member = &unstated_kind;
        else if (field->type == FIELD_GROUP)
            schema_blank(field->detail, member);
        for (size_t i = 0; field->type == FIELD_FIGURES && i < METRICS; i++)
            figures[i] = NO_FIGURE;
    }
}

void *schema_new(schema_fn *schema)
{
    void *object = allocate(1, schema().size);
    schema_blank(schema, object);
    return object;
}

static const char *as_words(const struct field *field, const void *member)
{
    const double *number = member;
    const int64_t *count = member;
    const enum flag *flag = member;
    const struct texts *texts = member;
    switch (field->type) {
    case FIELD_TEXT:
        return *(const char *const *)member;
    case FIELD_NUMBER:
    case FIELD_INTEGER:
        return isnan(*number) ? NULL : textf("%.15g", *number);
    case FIELD_COUNT:
        return *count == NO_COUNT ? NULL : textf("%ld", *count);
    case FIELD_FLAG:
        if (*flag == FLAG_UNKNOWN)
            return NULL;
        return *flag == FLAG_YES ? "true" : "false";
    case FIELD_CHOICE:
        return or_else(((const char *const *)field->detail)[*(const unsigned *)member], NULL);
    case FIELD_KIND:
        return or_else((*(const struct kind *const *)member)->name, NULL);
    case FIELD_TEXTS:
        return texts->count ? textf("[\"%s\"]", texts_join(texts, "\", \"")) : NULL;
    default:
        return NULL;
    }
}

void schema_flatten(schema_fn *schema, const void *object, const char *prefix,
                    struct properties *into)
{
    for (const struct field *field = schema().fields; !field_is_last(field); field++) {
        const void *member = (const char *)object + field->offset;
        const char *words = as_words(field, member);
        if (words)
            PUSH(*into, ((struct property){textf("%s%s", prefix, field->name), words}));
        if (field->type != FIELD_PROPERTIES)
            continue;
        EACH(inner, *(const struct properties *)member) {
            PUSH(*into, ((struct property){textf("%s.%s", field->name, inner.name), inner.value}));
        }
    }
}

const char *schema_get(schema_fn *schema, const void *object, const char *name)
{
    for (const struct field *field = schema().fields; !field_is_last(field); field++)
        if (same_text(field->name, name))
            return as_words(field, (const char *)object + field->offset);
    return NULL;
}

bool schema_set(schema_fn *schema, void *object, const char *name, const char *text)
{
    for (const struct field *field = schema().fields; !field_is_last(field); field++) {
        void *member = (char *)object + field->offset;
        if (!same_text(field->name, name))
            continue;
        if (field->type == FIELD_TEXT)
            *(const char **)member = textf("%s", text);
        else if (field->type == FIELD_INTEGER)
            *(double *)member = (double)strtoll(text, NULL, 10);
        else if (field->type == FIELD_COUNT)
            *(int64_t *)member = MOST(strtol(text, NULL, 10), NO_COUNT);
        else
            return false;
        return true;
    }
    return false;
}
