/* Finds mitigations by name among the sequence files and the registered types. */
#include <stdlib.h>
#include <string.h>

#include "host-vmm/base/text.h"
#include "host-vmm/mitigations/mitigation.h"

extern const struct mitigation_type *const types_start[] __asm__("__start_mitigations");
extern const struct mitigation_type *const types_end[] __asm__("__stop_mitigations");

static const struct mitigation_type *find_type(const char *name)
{
    for (const struct mitigation_type *const *type = types_start; type < types_end; type++)
        if ((*type)->matches ? (*type)->matches(name) : strcmp((*type)->name, name) == 0)
            return *type;
    return NULL;
}

static int by_name(const void *a, const void *b)
{
    const struct catalogue_entry *x = a, *y = b;
    int first = (strcmp(y->name, "none") == 0) - (strcmp(x->name, "none") == 0);
    return first                            ? first
           : x->is_pattern != y->is_pattern ? x->is_pattern - y->is_pattern
                                            : strcmp(x->name, y->name);
}

size_t mitigation_catalogue(enum site site, struct catalogue_entry *entries)
{
    size_t count = 0;
    for (const struct mitigation_type *const *type = types_start;
         type < types_end && count < MAX_MITIGATIONS; type++)
        entries[count++] = (struct catalogue_entry){(*type)->name, (*type)->summary,
                                                    (*type)->matches != NULL, (*type)->by_default};
    FOR_EACH_SEQUENCE(s) {
        uint32_t elsewhere = SEQUENCE_BARE_METAL | (site == SITE_VMM ? SEQUENCE_RING0 : 0);
        if (!find_type(s->name) && count < MAX_MITIGATIONS)
            entries[count++] =
                (struct catalogue_entry){s->name, s->summary, false, !(s->flags & elsewhere)};
    }
    qsort(entries, count, sizeof(*entries), by_name);
    return count;
}

int mitigation_resolve_as(struct mitigation *mitigation, const char *name,
                          const struct setting *setting, struct error *error)
{
    const struct mitigation_type *type = find_type(name);
    const struct sequence *sequence = sequence_find(name);
    if (type)
        return type->resolve(mitigation, setting, error);
    if (sequence)
        return sequence_resolve(mitigation, sequence, setting, error);

    struct catalogue_entry entries[MAX_MITIGATIONS];
    struct suggestion nearest = {0};
    for (size_t i = mitigation_catalogue(setting->site, entries); i-- > 0;)
        suggest(&nearest, name, entries[i].name);
    return FAIL(error, STATUS_USAGE,
                "unknown mitigation '%s'; did you mean '%s'? The list command shows them all", name,
                nearest.name);
}

int mitigation_resolve(struct mitigation *mitigation, const char *name,
                       const struct setting *setting, struct error *error)
{
    *mitigation = (struct mitigation){.name = name, .control_name = "none"};
    mitigation->action.code = sequence_find("none")->code;
    mitigation->action.config = setting->config;
    mitigation->control = mitigation->action;
    int status = mitigation_resolve_as(mitigation, name, setting, error);
    mitigation->available = status == STATUS_OK;
    if (status != STATUS_UNAVAILABLE)
        return status;
    APPEND(mitigation->reason, "", "%s", error->text);
    return STATUS_OK;
}

void mitigation_release(struct mitigation *mitigation)
{
    free(mitigation->owned);
    mitigation->owned = NULL;
}
