/* Arrays that grow, and an index by name. Both start zeroed. */
#pragma once

#include "host-vmm/base/error.h"

#define LIST(type)                                                                                 \
    struct {                                                                                       \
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

/* Makes room for one more item after count. */
void *list_grow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

struct series {
    double *items;
    size_t count;
};

/* Its texts are literals or interned ones (text.h), so only the array is freed. */
struct texts {
    const char **items;
    size_t count;
};

bool texts_have(const struct texts *texts, const char *text);
void texts_add_once(struct texts *texts, const char *text);
/* An interned text. */
const char *texts_join(const struct texts *texts, const char *separator);

struct index {
    void *root;
};

/*
 * Where the value filed under a name is, which is NULL at first. The name must outlive the index.
 */
void **index_slot(struct index *index, const char *name);
/* Files the name, and says whether it was there already. */
bool index_repeats(struct index *index, const char *name);
void index_free(struct index *index);
