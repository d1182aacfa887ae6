/* A table whose columns are found in the data: one for each mitigation, or each side. */
#include "bench/report/view.h"

struct pivot pivot_open(const char *first_heading)
{
    return (struct pivot){
        .columns = {TEXT("name", first_heading)}, .count = 1, .lines = json_object()};
}

json_t *pivot_line(struct pivot *pivot, const char *name)
{
    json_t *line = child_object(pivot->lines, name);
    SET_TEXT(line, "name", "%s", name);
    return line;
}

void pivot_set(struct pivot *pivot, json_t *line, const char *heading, const char *text)
{
    size_t c = 1;
    while (c < pivot->count && !same_text(pivot->columns[c].heading, heading))
        c++;
    if (c == MAX_COLUMNS - 1)
        return;
    /* By number, because a heading may hold the dots that divide a path. */
    pivot->columns[c] = (struct column)NUMBER(intern("c%zu", c), intern("%s", heading));
    pivot->count = MOST(pivot->count, c + 1);
    SET_TEXT(line, pivot->columns[c].path, "%s", text);
}

void pivot_close(struct pivot *pivot, struct document *document, const char *title)
{
    json_t *rows = json_array(), *line;
    const char *name;
    json_object_foreach(pivot->lines, name, line) {
        json_array_append(rows, line);
    }
    if (json_array_size(rows))
        document_add_table(document, new_text("%s", title), pivot->columns, json_incref(rows));
    json_decref(rows);
    json_decref(pivot->lines);
}

const char *change_with_mark(const json_t *row, const char *path, const char *verdict)
{
    char buffer[CELL_SIZE];
    const char *mark = "!";
    if (text_is(row, verdict, "indistinguishable"))
        mark = "~";
    if (text_is(row, verdict, "too-few-runs"))
        mark = "?";
    return intern("%s %s", cell_text(row, &(struct column)SIGNED_INTERVAL(path, ""), buffer), mark);
}
