/* Tells sections apart without reading their words. */
#include "bench/import/lines.h"

void heading_add(struct headings *headings, const char *line, size_t number)
{
    void **first_seen = index_slot(&headings->sections, intern("%s", line));

    if (!*first_seen)
        *first_seen = (void *)number;
    headings->pending = MOST(headings->pending, (size_t)*first_seen);
    headings->count++;
}

int heading_check(struct headings *headings, const char *name, size_t number, struct error *error)
{
    void **earlier = index_slot(&headings->figures, name);

    if (headings->pending)
        headings->section = headings->pending;
    headings->pending = 0;
    if (!*earlier)
        *earlier = (void *)(headings->section + 1);
    if ((size_t)*earlier == headings->section + 1)
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE,
                "line %zu: '%.40s' recurs under another heading (line %zu), so the file may hold "
                "both sides of a comparison; put each in a file of its own, "
                "or delete the headings if they are runs of one thing",
                number, name, headings->section);
}

void headings_free(struct headings *headings)
{
    index_free(&headings->sections);
    index_free(&headings->figures);
}
