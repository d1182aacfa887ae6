/*
 * Describes a structure's fields, so that one converter (convert.c) reads and writes them all and
 * the compiler checks every other use.
 *
 * A field that is unknown is left out of the record: a NULL text, a NAN, NO_COUNT, an empty list.
 * Make every described structure with schema_new(), which starts it so.
 */
#pragma once

#include "bench/stats/stats.h"

/* Counts, CPU numbers and seeds are integers, and never below 0. */
enum { NO_COUNT = -1 };

/* A count from a file stays small enough for a sum of them not to overflow. */
static inline int64_t as_count(double number)
{
    return number >= 0 && number <= (double)BIT(53) ? (int64_t)number : NO_COUNT;
}

/* For arithmetic on figures. */
static inline double as_number(int64_t count)
{
    return count == NO_COUNT ? NAN : (double)count;
}

/* A yes or no that a record need not have. */
enum flag { FLAG_UNKNOWN, FLAG_NO, FLAG_YES };

static inline enum flag flag_of(bool yes)
{
    return yes ? FLAG_YES : FLAG_NO;
}

/* Its place among names, which end in NULL; or 0. */
unsigned choice_named(const char *const *names, const char *name);

enum field_type {
    FIELD_TEXT,
    FIELD_NUMBER,
    FIELD_INTEGER, /* a quantity that is saved without its fraction */
    FIELD_COUNT,
    FIELD_MARK, /* written only if true */
    FIELD_FLAG,
    FIELD_CHOICE, /* an enum with names, of which number 0 is unknown */
    FIELD_KIND,
    FIELD_FIGURE,
    FIELD_TEXTS,
    FIELD_SERIES,
    FIELD_INTEGERS,
    FIELD_PROPERTIES,
    FIELD_FIGURES,    /* each under its metric's name */
    FIELD_SERIES_SET, /* the same, in an object */
    FIELD_GROUP,      /* a described structure; with no name, its fields join the outer ones */
    FIELD_LIST,       /* of described structures */
    FIELD_MAP,        /* the same as an object; each item's first member is its name */
};

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    const void *detail;     /* a schema, or a choice's names ending in NULL */
    bool is_always_written; /* even if it is false or empty */
};

struct layout {
    size_t size;
    const struct field *fields; /* ends with a zeroed one */
};

/* A function, so that its fields can name their structure by a local typedef. */
typedef struct layout schema_fn(void);

/* A schema that another file nests in its own needs the first typedef in its header too. */
#define SCHEMA(name, type, ...)                                                                    \
    typedef type name##_type;                                                                      \
    schema_fn name;                                                                                \
    struct layout name(void)                                                                       \
    {                                                                                              \
        typedef type SCHEMA_OF;                                                                    \
        static const struct field fields[] = {__VA_ARGS__, {0}};                                   \
        return (struct layout){sizeof(type), fields};                                              \
    }                                                                                              \
    schema_fn name

/* clang-format off */
/* Each is 0, and does not compile unless the member has the C type that its kind of field needs. */
#define HAS_TYPE(member, type) _Generic(&((SCHEMA_OF *)0)->member, __typeof__(type) *: 0)
#define IS_TEXT(member, detail) HAS_TYPE(member, const char *)
#define IS_NUMBER(member, detail) HAS_TYPE(member, double)
#define IS_INTEGER IS_NUMBER
#define IS_COUNT(member, detail) HAS_TYPE(member, int64_t)
#define IS_MARK(member, detail) HAS_TYPE(member, bool)
#define IS_FLAG(member, detail) HAS_TYPE(member, enum flag)
#define IS_CHOICE(member, detail) HAS_TYPE(member, unsigned)
#define IS_KIND(member, detail) HAS_TYPE(member, const struct kind *)
#define IS_FIGURE(member, detail) HAS_TYPE(member, struct interval)
#define IS_TEXTS(member, detail) HAS_TYPE(member, struct texts)
#define IS_SERIES(member, detail) HAS_TYPE(member, struct series)
#define IS_INTEGERS IS_SERIES
#define IS_PROPERTIES(member, detail) HAS_TYPE(member, struct properties)
#define IS_FIGURES(member, detail) HAS_TYPE(member, struct interval[METRICS])
#define IS_SERIES_SET(member, detail) HAS_TYPE(member, struct series[METRICS])
#define IS_GROUP(member, schema) HAS_TYPE(member, schema##_type)
#define IS_LIST(member, schema) HAS_TYPE(member.items, schema##_type **)
#define IS_MAP IS_LIST

#define FIELD_WRITTEN(always, name, kind, member, detail) \
    {name, FIELD_##kind, offsetof(SCHEMA_OF, member) + IS_##kind(member, detail), &(detail), always}
#define FIELD_AS(name, kind, member, detail) FIELD_WRITTEN(false, name, kind, member, detail)
#define FIELD(kind, member) FIELD_AS(#member, kind, member, "")
#define FIELD_OF(kind, member, detail) FIELD_AS(#member, kind, member, detail)
#define FIELD_ALWAYS(name, kind, member, detail) FIELD_WRITTEN(true, name, kind, member, detail)
#define FIELDS_OF(member, schema) FIELD_AS(NULL, GROUP, member, schema)
/* clang-format on */

static inline bool field_is_last(const struct field *field)
{
    return !field->name && field->type == FIELD_TEXT;
}

void *schema_new(schema_fn *schema) __attribute__((returns_nonnull));
/* For a structure that lives inside another, or on the stack. */
void schema_blank(schema_fn *schema, void *object);

/* The plain fields as text, those of a property list under "list.name". */
void schema_flatten(schema_fn *schema, const void *object, const char *prefix,
                    struct properties *into);
/* One of those by its name, or NULL if it is unknown. */
const char *schema_get(schema_fn *schema, const void *object, const char *name);
/* Sets a text or number by its name. False if there is no such field. */
bool schema_set(schema_fn *schema, void *object, const char *name, const char *text);
