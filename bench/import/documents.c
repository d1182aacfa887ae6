/* Tells documents and sections apart by a tool's grammar, without reading anybody's words. */
#include "bench/import/documents.h"

#include <regex.h>

void documents_add_heading(struct documents *documents, const char *line)
{
    void **first_seen = index_slot(&documents->sections, line);

    if (!*first_seen)
        *first_seen = (void *)documents->lines.number;
    documents->pending = MOST(documents->pending, (size_t)*first_seen);
    documents->headings++;
}

int documents_add_figure(struct documents *documents, const char *name)
{
    void **earlier = index_slot(&documents->figures, name);
    size_t depth = 1 + (documents->stage ? documents->depth : documents->lines.depth);

    if (documents->figure_depth && documents->figure_depth != depth)
        return REFUSE("figures stand at two levels of mail quoting, so they may be different "
                      "people's; keep one set to a file");
    documents->figure_depth = depth;
    if (documents->pending)
        documents->section = documents->pending;
    documents->pending = 0;
    if (!*earlier)
        *earlier = (void *)(documents->section + 1);
    if ((size_t)*earlier == documents->section + 1)
        return STATUS_OK;
    return REFUSE("'%.40s' recurs under another heading (line %zu), so the file may hold both "
                  "sides of a comparison; put each in a file of its own, or delete the headings if "
                  "they are runs of one thing",
                  name, documents->section);
}

static bool is_unfinished(const struct documents *documents)
{
    return documents->stage && documents->stage < documents->grammar->whole_from;
}

int documents_restart(struct documents *documents)
{
    const struct grammar *grammar = documents->grammar;

    if (is_unfinished(documents))
        return REFUSE("%s's output stops before %s, so it is cut short; copy it again",
                      grammar->tool, grammar->last_part);
    if (documents->stage && grammar->end)
        TRY(grammar->end(documents));
    documents->depth = documents->lines.depth;
    return STATUS_OK;
}

static bool fits(const struct line_rule *rule, const char *line)
{
    static struct index by_pattern;
    static struct region lasting;
    struct region *outer = region_enter(&lasting);
    regex_t **compiled = (regex_t **)index_slot(&by_pattern, rule->pattern);

    if (!*compiled) {
        *compiled = allocate(1, sizeof(regex_t));
        regcomp(*compiled, textf("^(%s)", rule->pattern), REG_EXTENDED | REG_NOSUB);
    }
    region_enter(outer);
    return regexec(*compiled, line, 0, NULL, 0) == 0;
}

static int take_line(struct documents *documents, char *line)
{
    const struct line_rule *rule = documents->grammar->rules;
    bool is_reply = documents->stage && documents->lines.depth != documents->depth;

    while (rule->pattern &&
           ((rule->stage == INSIDE && !is_unfinished(documents)) || !fits(rule, line)))
        rule++;
    if (!rule->pattern && is_unfinished(documents))
        return is_reply ? STATUS_OK
                        : REFUSE("'%.40s' stands within %s's output and is none of its lines; "
                                 "remove it, or mend it if it was wrapped",
                                 line, documents->grammar->tool);
    if (!rule->pattern) {
        TRY(documents_restart(documents));
        documents->stage = ANYWHERE;
        documents_add_heading(documents, line);
    } else if (rule->stage >= FIRST_LINE) {
        bool goes_back = rule->stage == FIRST_LINE || rule->stage < documents->stage;
        if (!documents->stage || goes_back || is_reply)
            TRY(documents_restart(documents));
        documents->stage = rule->stage;
    }
    return rule->read ? rule->read(documents, line) : STATUS_OK;
}

int documents_read(struct documents *documents, const struct grammar *grammar, char *text)
{
    int status = STATUS_OK;

    documents->grammar = grammar;
    documents->lines.rest = text;
    for (char *line; !status && (line = next_line(&documents->lines));) {
        line = grammar->strip ? grammar->strip(documents, line) : skip_stamp(line);
        if (line[0] && !starts_with(line, "```"))
            status = grammar->read ? grammar->read(documents, line) : take_line(documents, line);
    }
    if (!status)
        status = documents_restart(documents);
    return status ? FAIL(status, "line %zu: %s", documents->lines.number, error_text()) : STATUS_OK;
}
