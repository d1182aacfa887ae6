/* Builds a document with the view of the record's kind. */
#include <stdlib.h>
#include <string.h>

#include "bench/report/view.h"
#include "host-vmm/base/list.h"
#include "host-vmm/base/text.h"

REGISTRY(struct view, views);

static const struct view *find_view(const char *kind)
{
    const struct view *fallback = *views_start;
    for (const struct view *const *view = views_start; view < views_end; view++) {
        if (strcmp((*view)->kind, kind) == 0)
            return *view;
        /* A record may hold no more than the fixed fields, and then it has no kind. */
        if (strcmp((*view)->kind, "measure") == 0)
            fallback = *view;
    }
    return fallback;
}

void document_build(struct document *document, const json_t *record)
{
    const struct view *view = find_view(get_text(record, "kind"));
    *document = (struct document){.record = record,
                                  .title = view->title,
                                  .facts = json_object(),
                                  .details = json_object(),
                                  .data_columns = view->columns,
                                  .notes = json_array()};
    add_host_facts(document);
    view->build(document);
}

void document_free(struct document *document)
{
    for (size_t i = 0; i < document->table_count; i++) {
        json_decref(document->tables[i].title);
        json_decref(document->tables[i].rows);
    }
    free(document->tables);
    json_decref(document->facts);
    json_decref(document->details);
    json_decref(document->notes);
}

static bool is_filled(const struct column *column, const json_t *rows)
{
    FOR_EACH(row, rows) {
        if (get_field(row, column->path))
            return true;
    }
    return false;
}

struct table *document_add_table(struct document *document, json_t *title,
                                 const struct column *columns, json_t *rows)
{
    size_t count = document->table_count++;
    document->tables = list_grow(document->tables, count, sizeof(struct table));
    struct table *table = &document->tables[count];
    *table = (struct table){.title = title, .rows = rows};
    for (; columns->path && table->column_count < MAX_COLUMNS - 1; columns++)
        if (columns->heading && (!table->column_count || is_filled(columns, rows)))
            table->columns[table->column_count++] = *columns;
    /* Room for the status of rows that have nothing else. */
    if (table->column_count == 1)
        table->columns[table->column_count++] = (struct column)TEXT("status", "status");
    return table;
}

json_t *rows_grouped(const json_t *rows, const char *key)
{
    json_t *groups = json_object();
    FOR_EACH(row, rows) {
        char buffer[CELL_SIZE];
        json_array_append(
            child_array(groups, cell_text(row, &(struct column)TEXT(key, ""), buffer)), row);
    }
    return groups;
}

json_t *rows_having(const json_t *rows, const char *key)
{
    json_t *found = json_array();
    FOR_EACH(row, rows) {
        if (get_field(row, key))
            json_array_append(found, row);
    }
    return found;
}

/* Files the row under a remark, by both of its names. Takes the remark. */
static void file_remark(json_t *remarks, const json_t *row, json_t *text)
{
    json_t *entry = child_object(remarks, as_text(text));
    json_object_set_new(child_object(entry, "mitigations"), get_text(row, "mitigation"),
                        json_true());
    json_object_set_new(child_object(entry, "subjects"), row_subject(row), json_true());
    set_flag(entry, "of_subject",
             get_flag(entry, "of_subject") || text_is(row, "mitigation", "none") ||
                 !get_field(row, "mitigation"));
    json_decref(text);
}

static void gather_remarks(json_t *remarks, const json_t *row)
{
    if (get_field(row, "reason"))
        file_remark(remarks, row, new_text("%s", get_text(row, "reason")));
    if (row_excuse(row))
        return;
    if (get_field(row, "code.instructions") && !get_field(row, "listing"))
        file_remark(remarks, row,
                    new_text("%.0f bytes, %.0f instructions", get_number(row, "code.size"),
                             get_number(row, "code.instructions")));
    if (get_field(row, "route") && get_field(row, "control"))
        file_remark(remarks, row,
                    new_text("by the %s route, against %s", get_text(row, "route"),
                             get_text(row, "control")));
    if (get_number(row, "route_cost.low") > 0 && !get_field(row, "on_top_of"))
        file_remark(remarks, row,
                    new_text("about %.0f cycles of the cost are the route's own system call "
                             "running cold, which the kernel's barrier does not pay",
                             get_number(row, "route_cost.value")));
    if (get_flag(row, "unverified"))
        file_remark(remarks, row,
                    new_text("UNVERIFIED: %s, so this may be the cost of doing nothing",
                             text_is(row, "effect_check.effect", "inconclusive")
                                 ? "the effect check cannot discriminate here"
                                 : "no effect was shown"));
    if (text_is(row, "verdict", "faster") && get_number(row, "direct.low") > 0)
        file_remark(
            remarks, row,
            new_text("takes time itself, but leaves the predictors in a state that happens to "
                     "suit this exit path; do not expect the gain elsewhere"));
    if (get_field(row, "note"))
        file_remark(remarks, row, new_text("%s", get_text(row, "note")));
}

void note_rows(struct document *document)
{
    json_t *remarks = json_object(), *entry, *unused;
    const char *text, *name;
    FOR_EACH(row, record_rows(document->record)) {
        gather_remarks(remarks, row);
    }
    json_object_foreach(remarks, text, entry) {
        char names[2048] = "";
        json_object_foreach(
            get_field(entry, get_flag(entry, "of_subject") ? "subjects" : "mitigations"), name,
            unused) {
            APPEND(names, ", ", "%s", name);
        }
        ADD_TEXT(document->notes, "%s%s%s.", names, names[0] ? ": " : "", text);
    }
    json_decref(remarks);
}

const char *not_modelled(const json_t *row)
{
    const char *list = NULL;

    FOR_EACH(item, get_field(row, "not_modelled")) {
        remark(&list, "%s", as_text(item));
    }
    return list ? intern("Not modelled: %s", list) : NULL;
}
