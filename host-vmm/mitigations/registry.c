/* Finds mitigations by name among the sequence files and the registered types. */
#include "host-vmm/mitigations/mitigation.h"

REGISTRY(struct mitigation_type, mitigations, mitigations_start, mitigations_end);

static const struct mitigation_type *find_type(const char *name)
{
    const struct mitigation_type *found = NULL;

    for (const struct mitigation_type *const *type = mitigations_start; type < mitigations_end;
         type++)
        if ((!found || (*type)->joins_names) &&
            ((*type)->matches ? (*type)->matches(name) : strcmp((*type)->name, name) == 0))
            found = *type;
    return found;
}

/* The baseline comes first, and the patterns last. */
static int rank(const struct catalogue_entry *entry)
{
    if (same_text(entry->name, "none"))
        return 0;
    return entry->is_pattern ? 2 : 1;
}

static int by_name(const void *a, const void *b)
{
    const struct catalogue_entry *x = a, *y = b;
    return rank(x) != rank(y) ? rank(x) - rank(y) : strcmp(x->name, y->name);
}

struct catalogue mitigation_catalogue(const struct site *site)
{
    struct catalogue entries = {0};
    for (const struct mitigation_type *const *type = mitigations_start; type < mitigations_end;
         type++)
        PUSH(entries, ((struct catalogue_entry){(*type)->name, (*type)->summary,
                                                (*type)->matches != NULL, (*type)->by_default}));
    FOR_EACH_SEQUENCE(s) {
        bool runs_here = !site_refuses(site, sequence_needs(s->flags));
        if (!find_type(s->name) && !(s->flags & SEQUENCE_STEP))
            PUSH(entries, ((struct catalogue_entry){s->name, s->summary, false, runs_here}));
    }
    SORT(entries, by_name);
    return entries;
}

int mitigation_resolve_as(struct mitigation *mitigation, const char *name,
                          const struct environment *env)
{
    const struct mitigation_type *type = find_type(name);
    const struct sequence *sequence = sequence_find(name);
    if (type)
        return type->resolve(mitigation, env);
    if (sequence) {
        use_sequence(mitigation, sequence, env);
        return STATUS_OK;
    }

    if (strcasestr(name, "vmscape") || strcasestr(name, "spectre"))
        return REFUSE("'%s' is a flaw, and not a mitigation. The explain command prices what this "
                      "kernel runs against it; the fixes for VMSCAPE are ibpb and bhb-long-nofence",
                      name);
    if (strcasestr(name, "retpoline") || strcasecmp(name, "pti") == 0)
        return REFUSE("%s is spread through the kernel, so it cannot be added to an exit; `ab "
                      "--each-fix` times it",
                      name);
    if (strcasecmp(name, "bhb") == 0 || strcasecmp(name, "bhi") == 0)
        return REFUSE("Linux has two BHB clears; give bhb-short or bhb-long");
    struct catalogue all = mitigation_catalogue(env->site);
    struct suggestion nearest = {0};
    for (size_t i = all.count; i-- > 0;)
        suggest(&nearest, name, all.items[i].name);
    return REFUSE("unknown mitigation '%s'%s The list command shows them all", name,
                  suggestion_text(&nearest));
}

int mitigation_resolve(struct mitigation *mitigation, const char *name,
                       const struct environment *env)
{
    *mitigation = (struct mitigation){.name = name, .control_name = "none"};
    mitigation->action.code = sequence_find("none")->code;
    mitigation->action.config = env->config;
    mitigation->control = mitigation->action;
    int status = mitigation_resolve_as(mitigation, name, env);

    /* The preloaded library calls each sequence from C. */
    mitigation->is_inline =
        code_is_inline(mitigation->action.code) && env->site != site_find("preload");
    if (mitigation->is_inline) {
        const struct sequence *control = control_for(mitigation->action.code);
        mitigation->control.code = control->code;
        mitigation->control_name = control->name;
    }
    if (status != STATUS_UNAVAILABLE)
        return status;
    mitigation->reason = error_text();
    return STATUS_OK;
}
