/* Builds a document with the view of the result's kind. */
#include <stdlib.h>

#include "bench/report/view.h"

REGISTRY(struct view, views);

static const struct view *find_view(enum kind kind)
{
    for (const struct view *const *view = views_start; view < views_end; view++)
        if ((*view)->kind == kind)
            return *view;
    return find_view(KIND_MEASURE);
}

struct table *add_table(struct document *document, const struct column *columns, const char *title)
{
    struct table *table =
        duplicate(&(struct table){.title = title, .rows = json_array()}, sizeof(*table));

    PUSH(document->tables, table);
    for (; columns->path && table->column_count < MAX_COLUMNS - 1; columns++)
        table->columns[table->column_count++] = *columns;
    return table;
}

struct table *add_optional_table(struct document *document, const struct column *columns,
                                 const char *title)
{
    struct table *table = add_table(document, columns, title);

    table->is_optional = true;
    return table;
}

json_t *add_line(struct table *table, schema_fn *schema, const void *item, const char *name)
{
    json_t *line = schema ? schema_to_json(schema, item) : json_object();

    if (name)
        SET_TEXT(line, "name", "%s", name);
    json_array_append_new(table->rows, line);
    return line;
}

void annotate(json_t *line, const char *text)
{
    const char *annotation = get_text(line, "annotation");

    if (!text)
        return;
    remark(&annotation, "%s", text);
    SET_TEXT(line, "annotation", "%s", annotation);
}

static json_t *rows_filling(const struct table *table, const struct column *column)
{
    json_t *found = json_array();
    FOR_EACH(row, table->rows) {
        if (get_field(row, column->path))
            json_array_append(found, row);
    }
    return found;
}

/* People are not shown a column that no row fills. */
static void finish_table(struct table *table)
{
    size_t kept = 0;

    if (table->is_optional) {
        json_auto_t *all = table->rows;
        table->rows = rows_filling(table, &table->columns[1]);
    }
    for (size_t c = 0; c < table->column_count; c++) {
        json_auto_t *filling = rows_filling(table, &table->columns[c]);
        if (table->columns[c].heading && (!kept || json_array_size(filling)))
            table->columns[kept++] = table->columns[c];
    }
    /* Room for the status of rows that have nothing else. */
    if (kept == 1)
        table->columns[kept++] = (struct column)TEXT("status", "status");
    table->column_count = kept;
    EACH(status, table->left_out) {
        struct texts names = {(const char **)status->items, status->count};
        remark(&table->footer, "%s: %s", status->name, texts_join(&names, ", "));
    }
}

/* Files the row under a remark, by both of its names. */
static void file_remark(struct document *document, const struct row *row, const char *text)
{
    json_auto_t *valid_text = new_text("%s", text);
    json_t *entry = child_object(document->remarks, as_text(valid_text));

    SET_TEXT(child_object(entry, "mitigations"), or_else(row->key.mitigation, ""), "%s", "");
    SET_TEXT(child_object(entry, "subjects"), key_subject(&row->key), "%s", "");
    if (!row->key.mitigation || row_is_baseline(row))
        set_flag(entry, "of_subject", true);
}

void note_row(struct document *document, const struct row *row)
{
    if (row->reason)
        file_remark(document, row, row->reason);
    if (row->status > ROW_OK)
        return;
    if (row->code.instructions > 0 && !row->listing)
        file_remark(
            document, row,
            intern("%.0f bytes, %.0f instructions", row->code.size, row->code.instructions));
    if (row->variant.route && row->control)
        file_remark(document, row,
                    intern("by the %s route, against %s", row->variant.route, row->control));
    if (row->figures[ROUTE_COST].low > 0 && !row->on_top_of)
        file_remark(document, row,
                    intern("about %.0f cycles of the cost are the route's own system call running "
                           "cold, which the kernel's barrier does not pay",
                           row->figures[ROUTE_COST].value));
    if (row->variant.unverified)
        file_remark(document, row,
                    intern("UNVERIFIED: %s, so this may be the cost of doing nothing",
                           row->effect_check.effect == EFFECT_INCONCLUSIVE
                               ? "the effect check cannot discriminate here"
                               : "no effect was shown"));
    if (row->test.verdict == VERDICT_FASTER && row->figures[DIRECT].low > 0)
        file_remark(document, row,
                    "takes time itself, but leaves the predictors in a state that happens to suit "
                    "this exit path; do not expect the gain elsewhere");
    if (row->note)
        file_remark(document, row, row->note);
}

const char *names_in_brief(const struct texts *names)
{
    enum { NAMED = 3 };

    if (names->count <= LONG_TABLE)
        return texts_join(names, ", ");
    return intern("%s and %zu others", texts_join(&(struct texts){names->items, NAMED}, ", "),
                  names->count - NAMED);
}

static void note_remarks(struct document *document)
{
    json_t *entry, *unused;
    const char *text, *name;

    json_object_foreach(document->remarks, text, entry) {
        SCOPED struct texts names = {0};
        json_object_foreach(
            get_field(entry, get_flag(entry, "of_subject") ? "subjects" : "mitigations"), name,
            unused) {
            if (name[0])
                PUSH(names, name);
        }
        ADD_NOTE(document, "%s%s%s.", names_in_brief(&names), names.count ? ": " : "", text);
    }
}

const char *not_modelled(const struct row *row)
{
    return row->not_modelled.count
               ? intern("Not modelled: %s", texts_join(&row->not_modelled, "; "))
               : NULL;
}

static void table_free(struct table *table)
{
    json_decref(table->rows);
    free(table->measured.items);
    index_free(&table->by_name);
    groups_free(&table->left_out);
    free(table);
}

void document_build(struct document *document, const struct result *result)
{
    const struct view *view = find_view(result->kind);
    size_t kept = 0;

    *document = (struct document){.result = result,
                                  .record = result_known_fields(result),
                                  .title = view->title,
                                  .facts = json_object(),
                                  .details = json_object(),
                                  .data_columns = view->columns,
                                  .notes = json_array(),
                                  .remarks = json_object()};
    add_host_facts(document);
    view->build(document, result);
    note_remarks(document);
    EACH(table, document->tables) {
        finish_table(table);
        if (table->is_optional && !json_array_size(table->rows))
            table_free(table);
        else
            document->tables.items[kept++] = table;
    }
    document->tables.count = kept;
}

void document_free(struct document *document)
{
    EACH(table, document->tables) {
        table_free(table);
    }
    free(document->tables.items);
    json_decref(document->record);
    json_decref(document->facts);
    json_decref(document->details);
    json_decref(document->notes);
    json_decref(document->remarks);
}
