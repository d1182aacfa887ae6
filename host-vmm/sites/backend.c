/* Lists the exits of the registered back ends, and finds one by name. */
#include "host-vmm/sites/backend.h"

#include "lib/method/names.h"

REGISTRY(struct backend, backends, backends_start, backends_end);

struct exit_types exit_types_list(const struct image *image)
{
    struct exit_types exits = {0};

    for (const struct backend *const *backend = backends_start; backend < backends_end; backend++) {
        size_t first = exits.count;
        for (size_t i = 0; i < COUNT((*backend)->exits) && (*backend)->exits[i].name; i++)
            PUSH(exits, (*backend)->exits[i]);
        if ((*backend)->list)
            (*backend)->list(image, &exits);
        for (size_t i = first; i < exits.count; i++)
            exits.items[i].backend = *backend;
    }
    return exits;
}

bool exit_is_named(const struct exit_type *exit, const char *name)
{
    const char *aliases = textf(" %s ", or_else(exit->aliases, ""));
    bool is_alias = strstr(aliases, textf(" %s ", name)) || strstr(aliases, textf(":%s ", name));

    return (name[0] && is_alias) || names_match(name, exit->name);
}

int exit_find(const struct exit_types *exits, const char *name, const struct exit_type **found)
{
    struct suggestion nearest = {0};

    EACH_AT(exit_at, exit, *exits) {
        *found = &exits->items[exit_at];
        if (exit_is_named(&exit, name))
            return STATUS_OK;
        suggest(&nearest, name, exit.name);
    }
    return REFUSE("unknown exit '%s'%s The list command shows them all", name,
                  suggestion_text(&nearest));
}
