/* Lists, and groups of their items. */
#include "lib/base/base.h"

void *list_grow(void *items, size_t count, size_t size)
{
    /* The room is the next power of two, so it need not be stored. */
    if (count & (count - 1))
        return items;
    return reallocate(items, MOST(2 * count, 1) * size);
}

void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count)
        qsort(items, count, size, compare);
}

int compare_numbers(double a, double b)
{
    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void texts_sort(struct texts *texts)
{
    SORT(*texts, by_text);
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
    SCOPED_POINTER(char) joined = allocate(size, 1);
    char *end = joined;
    EACH_AT(item_at, item, *texts) {
        if (item_at)
            end = stpcpy(end, separator);
        end = stpcpy(end, item);
    }
    return textf("%s", joined);
}

void list_free(void *list)
{
    struct pointers *any = list;

    release(any->items);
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
    return index_find(&groups->by_name, name);
}

void groups_free(struct groups *groups)
{
    index_free(&groups->by_name);
    EACH(group, *groups) {
        release(group->items);
        release(group);
    }
    release(groups->items);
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
    release(*(void **)pointer);
}

const char *texts_in_words(const struct texts *texts)
{
    if (texts->count < 2)
        return texts_join(texts, "");
    return textf("%s and %s", texts_join(&(struct texts){texts->items, texts->count - 1}, ", "),
                 texts->items[texts->count - 1]);
}
