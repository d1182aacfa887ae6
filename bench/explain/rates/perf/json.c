/* perf stat -j, which writes one object for each count. */
#include "bench/explain/rates/perf/perf.h"

int perf_read_json(const json_t *documents, double seconds, struct exit_rates *rates)
{
    static const char *const places[] = {"thread", "cpu",     "core",   "die",
                                         "cache",  "cluster", "socket", "node"};
    struct perf_reader reader = {.seconds = seconds};

    FOR_EACH(object, documents) {
        const char *text = get_text(object, "counter-value");
        struct count_line line = {get_text(object, "event"), "",
                                  fabs(get_number(object, "interval")),
                                  match_prefix(text, "#") ? strtod(text, NULL) : NAN};
        for (size_t place = 0; place < COUNT(places); place++)
            line.place = or_else(get_text(object, places[place]), line.place);
        TRY(perf_add_count(&reader, line));
    }
    return perf_finish(&reader, rates);
}
