/* `isolation`: a map of CPUs against bits, for each direction. */
#include <math.h>

#include "bench/report/view.h"

static const struct column columns[] = {
    NUMBER("cpu", NULL),    TEXT("bit", NULL),   TEXT("direction", NULL), TEXT("result", NULL),
    TEXT("expected", NULL), TEXT("found", NULL), TEXT("reason", NULL),    {0},
};

/* Neighbouring CPUs with the same findings share a line. */
static json_t *map_lines(const json_t *rows)
{
    json_t *by_cpu = json_object(), *lines = json_array(), *cells, *previous = NULL;
    const char *cpu, *first = "";
    FOR_EACH(row, rows) {
        char number[CELL_SIZE];
        SET_TEXT(child_object(by_cpu, cell_text(row, &columns[0], number)), get_text(row, "bit"),
                 "%s",
                 text_is(row, "result", "leak")   ? "LEAK"
                 : text_is(row, "result", "pass") ? "ok"
                                                  : "-");
    }
    json_object_foreach(by_cpu, cpu, cells) {
        bool same = json_equal(cells, previous);
        if (!same)
            json_array_append_new(lines, json_copy(cells));
        first = same ? first : cpu;
        SET_TEXT(json_array_get(lines, json_array_size(lines) - 1), "cpu", "%s%s%s", first,
                 same ? "-" : "", same ? cpu : "");
        previous = cells;
    }
    json_decref(by_cpu);
    return lines;
}

static void add_map(struct document *document, const json_t *rows, const char *title)
{
    struct column wanted[MAX_COLUMNS] = {TEXT("cpu", "CPU")};
    json_t *bits = rows_grouped(rows, "bit"), *group;
    const char *bit;
    size_t count = 1;
    json_object_foreach(bits, bit, group) {
        if (count < MAX_COLUMNS - 1)
            wanted[count++] = (struct column)TEXT(intern("%s", bit), intern("%s", bit));
    }
    document_add_table(document, json_string(title), wanted, map_lines(rows));
    json_decref(bits);
}

static void note_host_job(struct document *document)
{
    const json_t *worst = NULL;
    double ratio = 0;
    FOR_EACH(job, get_field(document->record, "host_job")) {
        if (get_number(job, "after") / get_number(job, "before") > ratio) {
            ratio = get_number(job, "after") / get_number(job, "before");
            worst = job;
        }
    }
    if (worst)
        ADD_TEXT(document->notes,
                 "A fixed host job took at most %.2f times as long after the guests as before (CPU "
                 "%.0f: %.0f and %.0f cycles). Load changes this too, so it decides nothing.",
                 ratio, get_number(worst, "cpu"), get_number(worst, "before"),
                 get_number(worst, "after"));
}

static void build(struct document *document)
{
    const json_t *record = document->record;
    json_t *directions = rows_grouped(record_rows(record), "direction"),
           *reasons = rows_grouped(record_rows(record), "reason"), *group;
    const char *reason;
    SET_TEXT(document->facts, "Outcome", "%s",
             text_is(record, "outcome", "partial")
                 ? "no leak in what was checked, but not everything was"
                 : get_text(record, "outcome"));
    if (json_object_size(directions)) {
        add_map(document, json_object_get(directions, "guest-to-host"),
                "guest-to-host: the host's value after a guest ran with another");
        add_map(document, json_object_get(directions, "host-to-guest"),
                "host-to-guest: the guest's value after exits, migration, another VM");
    }
    json_object_foreach(reasons, reason, group) {
        if (reason[0])
            ADD_TEXT(document->notes, "%s: %s.",
                     text_is(json_array_get(group, 0), "result", "leak") ? "LEAK"
                                                                         : "Not checked (-)",
                     reason);
    }
    note_host_job(document);
    json_decref(directions);
    json_decref(reasons);
}

VIEW(isolation, "isolation", "exitbench: SPEC_CTRL isolation between guest and host", columns,
     build);
