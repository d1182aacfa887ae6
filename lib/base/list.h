/* Arrays that grow, and an index by name. Both start zeroed. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/memory.h"

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* SCOPED(name) declares a struct name, which that function releases at the end of its block. */
#define SCOPED(name) __attribute__((cleanup(name##_end_of_scope))) struct name
#define FREED_BY(name, function)                                                                   \
    UNUSED static inline void name##_end_of_scope(struct name *variable)                           \
    {                                                                                              \
        function(variable);                                                                        \
    }                                                                                              \
    struct name

/* The same for a pointer to allocated memory. */
#define SCOPED_POINTER(type) __attribute__((cleanup(memory_free))) type *
void memory_free(void *pointer);

/* A list with a name, which can be passed to functions and can be SCOPED. */
#define NAMED_LIST(name, type)                                                                     \
    struct name {                                                                                  \
        type *items;                                                                               \
        size_t count;                                                                              \
    };                                                                                             \
    FREED_BY(name, list_free)
void list_free(void *list);

/* Adding moves the items, so a list of structures holds pointers to them. */
#define PUSH(list, value)                                                                          \
    do {                                                                                           \
        __typeof__(*(list).items) pushed = (value);                                                \
        (list).items = list_grow((list).items, (list).count, sizeof(__typeof__(pushed)));          \
        (list).items[(list).count++] = pushed;                                                     \
    } while (0)

/* Visits a copy of each item, as that type. The outer loop ends if break leaves the inner one. */
#define EACH_AS(type, index, item, list)                                                           \
    for (size_t index = 0, index##_is_inside = 0; !index##_is_inside && index < (list).count;      \
         index++)                                                                                  \
        for (type item = (index##_is_inside = 1, (list).items[index]); index##_is_inside;          \
             index##_is_inside = 0)
#define EACH_AT(index, item, list) EACH_AS(__typeof__(*(list).items), index, item, list)
#define EACH(item, list) EACH_AT(unnamed_index_of_##item, item, list)

/* Adds all the items of another list. */
#define PUSH_ALL(list, more)                                                                       \
    EACH(added, more)                                                                              \
    PUSH(list, added)

/* compare is as for qsort(). */
#define SORT(list, compare)                                                                        \
    sort((list).items, (list).count, sizeof(__typeof__(*(list).items)), compare)
/* qsort(), for items that may be NULL if there are none. */
void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
/* What such a function gives to put the lower first. */
int compare_numbers(double a, double b);

/* Makes room for one more item after count. */
void *list_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Any list has this layout. */
struct __attribute__((may_alias)) pointers {
    void **items;
    size_t count;
};

NAMED_LIST(series, double);
NAMED_LIST(indexes, size_t);
NAMED_LIST(descriptors, int);

/* Its texts are literals or interned ones (text.h), so only the array is freed. */
NAMED_LIST(texts, const char *);

bool texts_have(const struct texts *texts, const char *text);
void texts_add_once(struct texts *texts, const char *text);
void texts_sort(struct texts *texts);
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

/* index.c */
struct index {
    struct entry_of_index *root;
};

/* Where the value under a name is, which is NULL at first. */
void **index_slot(struct index *index, const char *name);
/* The value under a name, or NULL. It files nothing. */
void *index_find(const struct index *index, const char *name);
/* Files the name, and gives the index's own copy of it. */
const char *index_keep(struct index *index, const char *name);
/* Files the name, and says whether it was there already. */
bool index_repeats(struct index *index, const char *name);
void index_free(struct index *index);
FREED_BY(index, index_free);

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
FREED_BY(groups, groups_free);
/* EACH, for the items of a group. */
#define EACH_OF(type, item, group) EACH_AS(type *, unnamed_index_of_##item, item, *(group))
