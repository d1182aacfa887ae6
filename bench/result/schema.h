/*
 * Describes a structure's fields, so that one converter (convert.c) reads and writes them all and
 * the compiler checks every other use.
 *
 * A field that is unknown is left out of the record: a NULL text, a NAN, an empty list. Make every
 * described structure with schema_new(), which starts it so, and end it with schema_free().
 */
#pragma once

#include "bench/stats/stats.h"
#include "host-vmm/base/list.h"
#include "host-vmm/base/text.h"

/* A yes or no that a record need not have. */
enum flag { FLAG_UNKNOWN, FLAG_NO, FLAG_YES };

static inline enum flag flag_of(bool yes)
{
    return yes ? FLAG_YES : FLAG_NO;
}

struct property {
    const char *name, *value;
};

struct properties {
    struct property *items;
    size_t count;
};

/* The value, or NULL. */
const char *property_find(const struct properties *properties, const char *name);

enum field_type {
    FIELD_TEXT,       /* const char * */
    FIELD_NUMBER,     /* double */
    FIELD_INTEGER,    /* double too, so that it can be unknown; exact up to 2^53 */
    FIELD_MARK,       /* bool, written only if true */
    FIELD_FLAG,       /* enum flag */
    FIELD_CHOICE,     /* an enum with names, of which number 0 is unknown */
    FIELD_FIGURE,     /* struct interval */
    FIELD_TEXTS,      /* struct texts */
    FIELD_SERIES,     /* struct series */
    FIELD_INTEGERS,   /* struct series */
    FIELD_PROPERTIES, /* struct properties */
    FIELD_FIGURES,    /* struct interval[METRICS], each under its metric's name */
    FIELD_SERIES_SET, /* struct series[METRICS], in an object */
    FIELD_GROUP,      /* a described structure; with no name, its fields join the outer ones */
    FIELD_LIST,       /* LIST(pointer to a described structure) */
    FIELD_MAP,        /* the same as an object; each item's first member is its name */
};

struct field {
    const char *name;
    enum field_type type;
    size_t offset;
    const void *detail; /* a schema, or a choice's names ending in NULL */
    enum { WRITTEN_IF_KNOWN, WRITTEN_ALWAYS, WRITTEN_NEVER } written;
};

struct schema {
    size_t size;
    const struct field *fields; /* ends with a zeroed one */
};

#define SCHEMA(name, type, ...)                                                                    \
    static const struct field name##_fields[] = {__VA_ARGS__, {0}};                                \
    const struct schema name = {sizeof(type), name##_fields}

/* clang-format off */
/* Each takes the structure from SCHEMA_OF, which the file defines before a table. */
#define FIELD_AS(name, kind, member, detail) {name, FIELD_##kind, offsetof(SCHEMA_OF, member), detail, WRITTEN_IF_KNOWN}
#define FIELD(kind, member) FIELD_AS(#member, kind, member, NULL)
#define FIELD_OF(kind, member, detail) FIELD_AS(#member, kind, member, detail)
#define FIELD_ALWAYS(name, kind, member, detail) {name, FIELD_##kind, offsetof(SCHEMA_OF, member), detail, WRITTEN_ALWAYS}
#define FIELD_UNSAVED(kind, member) {#member, FIELD_##kind, offsetof(SCHEMA_OF, member), NULL, WRITTEN_NEVER}
#define FIELDS_OF(member, schema) FIELD_AS(NULL, GROUP, member, schema)
/* clang-format on */

static inline bool field_is_last(const struct field *field)
{
    return !field->name && field->type == FIELD_TEXT;
}

/* Any LIST of pointers has this layout. */
struct __attribute__((may_alias)) pointers {
    void **items;
    size_t count;
};

void *schema_new(const struct schema *schema) __attribute__((returns_nonnull));
/* For a structure that lives inside another, or on the stack. */
void schema_blank(const struct schema *schema, void *object);
void schema_release(const struct schema *schema, void *object);
void schema_free(const struct schema *schema, void *object);

/* The plain fields as text, those of a property list under "list.name". */
void schema_flatten(const struct schema *schema, const void *object, const char *prefix,
                    struct properties *into);
/* Sets a text or number by its name. False if there is no such field. */
bool schema_set(const struct schema *schema, void *object, const char *name, const char *text);
