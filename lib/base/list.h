/* Arrays that grow, and an index by name. Both start zeroed. */
#pragma once

#include "lib/base/error.h"

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* The same as a type with a name, for a list that is passed to functions. */
#define NAMED_LIST(name, type)                                                                     \
    struct name {                                                                                  \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Adding moves the items, so a list of structures holds pointers to them. */
#define PUSH(list, value)                                                                          \
    do {                                                                                           \
        __typeof__(*(list).items) pushed = (value);                                                \
        (list).items = list_grow((list).items, (list).count, sizeof(__typeof__(pushed)));          \
        (list).items[(list).count++] = pushed;                                                     \
    } while (0)

/* Visits each item by value; item_at is its index. */
#define EACH(item, list)                                                                           \
    for (size_t item##_at = 0, item##_left = 0; !item##_left && item##_at < (list).count;          \
         item##_at++)                                                                              \
        for (__typeof__(*(list).items) item = (item##_left = 1, (list).items[item##_at]);          \
             item##_left; item##_left = 0)

/* Adds all the items of another list. */
#define PUSH_ALL(list, more)                                                                       \
    EACH(added, more)                                                                              \
    PUSH(list, added)

/* Makes room for one more item after count. */
void *list_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Any list has this layout. */
struct __attribute__((may_alias)) pointers {
    void **items;
    size_t count;
};

/* Before the declaration of a list or an index, these free it at the end of its block. */
#define SCOPED __attribute__((cleanup(list_free)))
#define SCOPED_INDEX __attribute__((cleanup(index_free)))
#define SCOPED_MEMORY __attribute__((cleanup(memory_free))) /* of a pointer, or a struct bytes */
void list_free(void *list);
void memory_free(void *pointer);

NAMED_LIST(series, double);

/* Its texts are literals or interned ones (text.h), so only the array is freed. */
NAMED_LIST(texts, const char *);

bool texts_have(const struct texts *texts, const char *text);
void texts_add_once(struct texts *texts, const char *text);
/* An interned text. */
const char *texts_join(const struct texts *texts, const char *separator);
/* The same as in a sentence: "a, b and c". */
const char *texts_in_words(const struct texts *texts);

struct property {
    const char *name, *value;
};

NAMED_LIST(properties, struct property);

/* The value, or NULL. */
const char *property_find(const struct properties *properties, const char *name);

struct index {
    void *root;
};

/* Where the value under a name is, which is NULL at first. The name must outlive the index. */
void **index_slot(struct index *index, const char *name);
/* Files the name, and says whether it was there already. */
bool index_repeats(struct index *index, const char *name);
void index_free(struct index *index);
/* 1 for the first text that is given for a set, 2 for the next that differs, and so on. */
size_t ordinal_in(const char *set, const char *text);
/* For a fuzzer, before forget_interned_texts(). */
void forget_ordinals(void);

/* Items by name, in the order in which each name came first. */
struct group {
    const char *name;
    void **items;
    size_t count;
};

struct groups {
    struct group **items;
    size_t count;
    struct index by_name;
};

void groups_add(struct groups *groups, const char *name, void *item);
struct group *groups_find(const struct groups *groups, const char *name); /* or NULL */
void groups_free(struct groups *groups);
#define SCOPED_GROUPS __attribute__((cleanup(groups_free)))
/* EACH, for the items of a group. */
#define EACH_OF(type, item, group)                                                                 \
    EACH(item##_pointer, *(group))                                                                 \
        for (type *item = item##_pointer; item; item = NULL)
