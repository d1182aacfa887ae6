/* What the fuzzers do with a file that was accepted. */
#include "tests/fuzz/exercise.h"

#include <stdlib.h>
#include <string.h>

#include "bench/analysis/compare.h"
#include "bench/analysis/estimate/estimate.h"
#include "bench/analysis/fleet.h"
#include "bench/analysis/summarise.h"
#include "bench/import/read.h"
#include "bench/report/formats.h"

struct bytes copy_of(const void *data, size_t size)
{
    return (struct bytes){duplicate(data, size), size};
}

static void render(const struct result *record)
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

/* Each copy gets an identity of its own, or it would count once. */
static struct results read_copies(const void *data, size_t size, size_t copies)
{
    struct results results = {0};
    struct error error;
    for (size_t i = 0; i < copies; i++) {
        struct bytes text = copy_of(data, size);
        int status = results_parse(&text, &results, &error);
        free(text.data);
        if (status)
            results_free(&results);
    }
    EACH(result, results) {
        result->run_id = intern("%zu", result_at);
        result->file = "f";
        summarise_loaded(result);
    }
    return results;
}

static void derive(struct results *results)
{
    struct side sides[] = {{"old", *results}, {"new", *results}};
    struct result *made[3] = {0};
    struct fleet fleet;
    struct error error;
    fleet_open(&fleet);
    EACH(result, *results) {
        fleet_add(&fleet, result);
    }
    made[0] = fleet_finish(&fleet);
    made[1] = compare_sides(sides, COUNT(sides));
    compare_gate(made[1], 3, true, &error);
    struct estimate_request request = {.sources = *results};
    EACH(result, *results) {
        rates_add(&request.rates, result);
    }
    PUSH(request.rates, ((struct exit_rate){.mean = lone_value(1000), .peak = 2000, .seconds = 5}));
    if (estimate(&request, &made[2], &error)) {
        result_free(made[2]);
        made[2] = NULL;
    }
    free(request.rates.items);
    for (size_t i = 0; i < COUNT(made); i++) {
        render(made[i]);
        result_free(made[i]);
    }
}

/* Fleets, comparisons and watches, whose bodies are read only when they are needed. */
static void price(struct results *results)
{
    struct exit_rates rates = {0};
    struct costs costs = {0};
    struct error error;

    EACH(result, *results) {
        rates_add(&rates, result);
        costs_add(&costs, result, &error);
    }
    free(costs_choose(&costs, &(struct exit_rate){0}, true, true).items);
    free(costs.items);
    free(rates.items);
}

void exercise_results(const void *data, size_t size)
{
    struct results results = read_copies(data, size, 1 + size % 4);
    struct error error;
    bool measured = results.count > 0;
    EACH(result, results) {
        compare_with_baseline(result, "none", &error);
        measured &= result_is_measured(result);
    }
    if (results.count)
        render(results.items[results.count - 1]);
    if (measured)
        derive(&results);
    else if (results.count)
        price(&results);
    results_free(&results);
    forget_interned_texts();
}
