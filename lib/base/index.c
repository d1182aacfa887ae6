/* An index by name: a tree in which each two bits of the name's hash choose the next branch. */
#include "lib/base/base.h"

struct entry_of_index {
    struct index branches[4];
    void *value;
    char name[];
};

/* The branch that starts with that name, or the empty one where it belongs. */
static struct index *branch_for(struct index *index, const char *name)
{
    uint64_t hash = 0;

    for (const char *c = name; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 0x9e3779b97f4a7c15;
    for (; index->root && strcmp(index->root->name, name) != 0; hash <<= 2)
        index = &index->root->branches[hash >> 62];
    return index;
}

void *index_find(const struct index *index, const char *name)
{
    const struct entry_of_index *entry = branch_for((struct index *)index, name)->root;

    return entry ? entry->value : NULL;
}

static struct entry_of_index *entry_for(struct index *index, const char *name)
{
    index = branch_for(index, name);
    if (!index->root) {
        index->root = allocate(1, sizeof(*index->root) + strlen(name) + 1);
        memcpy(index->root->name, name, strlen(name) + 1);
    }
    return index->root;
}

void **index_slot(struct index *index, const char *name)
{
    return &entry_for(index, name)->value;
}

const char *index_keep(struct index *index, const char *name)
{
    return entry_for(index, name)->name;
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
    for (size_t i = 0; index->root && i < COUNT(index->root->branches); i++)
        index_free(&index->root->branches[i]);
    release(index->root);
    index->root = NULL;
}
