/* Lists and indexes. */
#include <search.h>

#include "lib/base/base.h"

void *list_grow(void *items, size_t count, size_t size)
{
    /* The room is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    return allocated(reallocarray(items, MOST(2 * count, 1), size));
}

bool texts_have(const struct texts *texts, const char *text)
{
    EACH(item, *texts) {
        if (same_text(item, text))
            return true;
    }
    return false;
}

void texts_add_once(struct texts *texts, const char *text)
{
    if (!texts_have(texts, text))
        PUSH(*texts, text);
}

const char *texts_join(const struct texts *texts, const char *separator)
{
    size_t size = 1;
    EACH(item, *texts) {
        size += strlen(separator) + strlen(item);
    }
    char *joined = allocate(size, 1), *end = joined;
    EACH_AT(item_at, item, *texts) {
        if (item_at)
            end = stpcpy(end, separator);
        end = stpcpy(end, item);
    }
    const char *kept = textf("%s", joined);
    free(joined);
    return kept;
}

struct filed {
    const char *name;
    void *value;
};

static int by_name(const void *a, const void *b)
{
    const struct filed *x = a, *y = b;
    return strcmp(x->name, y->name);
}

void **index_slot(struct index *index, const char *name)
{
    struct filed wanted = {name, NULL};
    struct filed **found = allocated(tsearch(&wanted, &index->root, by_name));
    if (*found == &wanted)
        *found = duplicate(&wanted, sizeof(wanted));
    return &(*found)->value;
}

bool index_repeats(struct index *index, const char *name)
{
    void **slot = index_slot(index, name);
    bool repeats = *slot != NULL;
    *slot = index;
    return repeats;
}

void index_free(struct index *index)
{
    tdestroy(index->root, free);
    index->root = NULL;
}

static struct index ordinals;

size_t ordinal_in(const char *set, const char *text)
{
    size_t *count = (size_t *)index_slot(&ordinals, textf("%s", set));
    size_t *ordinal = (size_t *)index_slot(&ordinals, textf("%s\n=%s", set, text));

    if (!*ordinal)
        *ordinal = ++*count;
    return *ordinal;
}

void forget_ordinals(void)
{
    index_free(&ordinals);
}

void list_free(void *list)
{
    struct pointers *any = list;

    free(any->items);
    *any = (struct pointers){0};
}

void groups_add(struct groups *groups, const char *name, void *item)
{
    struct group **group = (struct group **)index_slot(&groups->by_name, name);

    if (!*group) {
        *group = duplicate(&(struct group){.name = name}, sizeof(**group));
        PUSH(*groups, *group);
    }
    PUSH(**group, item);
}

struct group *groups_find(const struct groups *groups, const char *name)
{
    return *index_slot((struct index *)&groups->by_name, name);
}

void groups_free(struct groups *groups)
{
    index_free(&groups->by_name);
    EACH(group, *groups) {
        free(group->items);
        free(group);
    }
    free(groups->items);
}

const char *property_find(const struct properties *properties, const char *name)
{
    EACH(property, *properties) {
        if (same_text(property.name, name))
            return property.value;
    }
    return NULL;
}

void memory_free(void *pointer)
{
    free(*(void **)pointer);
}

const char *texts_in_words(const struct texts *texts)
{
    if (texts->count < 2)
        return texts_join(texts, "");
    return textf("%s and %s", texts_join(&(struct texts){texts->items, texts->count - 1}, ", "),
                 texts->items[texts->count - 1]);
}
