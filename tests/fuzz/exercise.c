/* What the fuzzers do with a file that was accepted. */
#include "tests/fuzz/exercise.h"

#include <stdlib.h>
#include <string.h>

#include "bench/compare/compare.h"
#include "bench/explain/fleet/pooled.h"
#include "bench/explain/price/price.h"
#include "bench/explain/views/price_words.h"
#include "bench/import/read.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/load.h"
#include "bench/report/formats.h"
#include "bench/result/json.h"

struct bytes copy_of(const void *data, size_t size)
{
    return (struct bytes){duplicate(data, size), size};
}

static void render(const struct result *record)
{
    static const char *const names[] = {"text",   "json", "csv",        "markdown",
                                        "html",   "tap",  "prometheus", "benchmark-action",
                                        "bencher"};
    for (size_t i = 0; record && i < COUNT(names); i++) {
        const struct format *format;
        char *text;
        size_t size, column = 0;
        FILE *out = open_memstream(&text, &size);
        format_find(names[i], &format);
        format_write(format, record, true, out);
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

/* Each copy gets an identity of its own, or it would count once. */
static struct results read_copies(const void *data, size_t size, size_t copies)
{
    struct results results = {0};
    for (size_t i = 0; i < copies; i++) {
        struct bytes text = copy_of(data, size);
        int status = results_parse(&text, &results);
        if (status)
            results.count = 0;
    }
    EACH_AT(result_at, result, results) {
        result->run_id = textf("%zu", result_at);
        result->file = "f";
        summarise_loaded(result);
    }
    return results;
}

/* Pooling takes the rows out of results, so each analysis reads its own. */
static void derive(const void *data, size_t size)
{
    struct side sides[] = {{.label = "old", .results = read_copies(data, size, 1 + size % 4)},
                           {.label = "new", .results = read_copies(data, size, 1 + size % 3)}};
    struct results results = read_copies(data, size, 1 + size % 4);
    struct result *made[2];
    struct fleet fleet = fleet_open();
    EACH(result, results) {
        fleet_add(&fleet, result);
    }
    made[0] = fleet_finish(&fleet);
    made[1] = compare_sides(sides, COUNT(sides), ONE_LOOK);
    gate_comparison(&(struct regression_gate){.limit = 3, .is_percent = true}, made[1]);
    struct results history = read_copies(data, size, 1 + size % 8);
    struct trend_builder builder = trend_open();
    EACH(result, history) {
        trend_add(&builder, result);
    }
    trend_finish(&builder);
    render(builder.result);
    for (size_t i = 0; i < COUNT(made); i++) {
        render(made[i]);
    }
}

/* It takes the results over. */
static void price(struct results *results)
{
    struct inputs inputs = inputs_open();
    struct estimate_request request = {0};
    struct result *made;

    if (inputs_add_all(&inputs, results))
        return;
    inputs_finish(&inputs);
    PUSH(request.rates, ((struct exit_rate){.mean = lone_value(1000), .peak = 2000, .seconds = 5}));
    if (estimate(&inputs, &request, &made) == STATUS_OK) {
        put_into_words(made);
        render(made);
    }
}

void exercise_results(const void *data, size_t size)
{
    struct results results = read_copies(data, size, 1 + size % 4);
    bool measured = results.count > 0;
    EACH(result, results) {
        compare_with_baseline(result, "none");
        measured &= result_is(result, KIND_IS_MEASURED);
    }
    if (results.count)
        render(results.items[results.count - 1]);
    if (measured)
        derive(data, size);
    if (results.count)
        price(&results);
}

static void *allocate_for_json(size_t size)
{
    return allocate(size, 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct region of_input;

    json_set_alloc_funcs(allocate_for_json, release);
    region_enter(&of_input);
    error_set("no failure");
    fuzz(data, size);
    region_empty(&of_input);
    forget_interned_texts();
    return 0;
}
