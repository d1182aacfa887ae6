/* What the fuzzers do with a file that was accepted. */
#include "tests/fuzz/exercise.h"

#include <stdlib.h>
#include <string.h>

#include "bench/analysis/estimate.h"
#include "bench/analysis/pool.h"
#include "bench/analysis/summarise.h"
#include "bench/report/document.h"

struct bytes copy_of(const void *data, size_t size)
{
    return (struct bytes){memcpy(allocate(size + 1, 1), data, size), size};
}

static void render(const json_t *record)
{
    static const char *const names[] = {"text", "json", "csv", "markdown", "html"};
    for (size_t i = 0; record && i < COUNT(names); i++) {
        const struct format *format;
        struct error error;
        char *text;
        size_t size, column = 0;
        FILE *out = open_memstream(&text, &size);
        format_find(names[i], &format, &error);
        format_write(format, record, out);
        fclose(out);
        /* The promises of the two formats that most need them. */
        for (size_t at = 0; i == 0 && at < size; at++) {
            column = text[at] == '\n' ? 0 : column + 1;
            if (column > 72 || text[at] > '~' || (text[at] < ' ' && text[at] != '\n'))
                abort();
        }
        if (i == 4 && strstr(text, "<script"))
            abort();
        free(text);
    }
}

static void derive(json_t *record)
{
    json_t *side = json_object(), *groups = json_object(), *fleet = record_new("fleet"),
           *file = json_string("f"), *share = NULL;
    struct error error;
    for (int i = 0; i < 4; i++) {
        side_add(side, record, file);
        fleet_add(fleet, groups, record, file);
    }
    json_t *comparison = compare_sides(side, side);
    compare_gate(comparison, 3, true, &error);
    fleet_finish(fleet, groups);
    estimate(record, &(struct exit_rate){1000, 2000, 5, false}, &share, &error);
    json_t *made[] = {comparison, fleet, share, side, groups, file};
    for (size_t i = 0; i < COUNT(made); i++) {
        render(i < 3 ? made[i] : NULL);
        json_decref(made[i]);
    }
}

void exercise_results(const void *data, size_t size)
{
    struct bytes text = copy_of(data, size);
    json_t *records = json_array();
    struct error error;
    FOR_EACH(record, results_parse(&text, records, &error) == STATUS_OK ? records : NULL) {
        summarise_loaded(record);
        compare_with_baseline(record, "none", &error);
        render(record);
        if (record_is_measured(record))
            derive(record);
    }
    json_decref(records);
    free(text.data);
}
