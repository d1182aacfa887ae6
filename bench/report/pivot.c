/* A table whose columns are found in the data: one for each mitigation, or each side. */
#include "bench/report/view.h"

struct table *add_pivot(struct document *document, const char *first_heading, const char *title)
{
    return add_optional_table(
        document, (struct column[]){TEXT("name", first_heading), TEXT("name", NULL), {0}}, title);
}

json_t *pivot_line(struct table *pivot, const char *name)
{
    json_t **line = (json_t **)index_slot(&pivot->by_name, name);

    if (!*line)
        *line = add_line(pivot, NULL, NULL, name);
    return *line;
}

void pivot_set(struct table *pivot, json_t *line, const char *heading, const char *text)
{
    size_t c = 2;
    while (c < pivot->column_count && !same_text(pivot->columns[c].heading, heading))
        c++;
    if (c == MAX_COLUMNS - 1)
        return;
    /* By number, because a heading may hold the dots that divide a path. */
    pivot->columns[c] = (struct column)NUMBER(intern("c%zu", c), heading);
    pivot->column_count = MOST(pivot->column_count, c + 1);
    SET_TEXT(line, pivot->columns[c].path, "%s", text);
}

const char *change_with_mark(struct interval change, enum verdict verdict)
{
    const char *mark = verdict == VERDICT_INDISTINGUISHABLE ? "~" : "!";

    return intern("%s %s", interval_text(change, true), verdict == VERDICT_TOO_FEW ? "?" : mark);
}
