/* The JSON that two trackers read: github-action-benchmark, and Bencher's metric format 0. */
#include "bench/report/dashboards/dashboards.h"
#include "bench/result/json.h"

/* Rows of one name, such as two routes' in a fleet, must not replace each other. */
static const char *unique_name(struct index *seen, const struct result *result,
                               const struct sample *sample)
{
    const char *name = sample_name(result, sample);
    void **slot = index_slot(seen, textf("%s %s", sample->metric, name));
    size_t count = (size_t)*slot + 1;

    *slot = (void *)count;
    return count > 1 ? textf("%s #%zu", name, count) : name;
}

static bool write_unless_empty(const json_t *value, FILE *out)
{
    if (!json_array_size(value) && !json_object_size(value))
        return false;
    json_dumpf(value, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    return true;
}

/* For customSmallerIsBetter. It alerts on a ratio, so it gets no figure that could be 0. */
bool render_benchmark_action(const struct result *result, FILE *out)
{
    SCOPED(samples) samples = samples_of(result);
    SCOPED(index) seen = {0};
    json_auto_t *entries = json_array();

    EACH(sample, samples) {
        if (!sample.rises_are_bad)
            continue;
        json_t *entry = json_object();
        json_array_append_new(entries, entry);
        SET_TEXT(entry, "name", "%s: %s", sample.metric, unique_name(&seen, result, &sample));
        SET_TEXT(entry, "unit", "%s", sample.unit);
        set_number(entry, "value", sample.figure.value);
        if (isfinite(sample.figure.high))
            SET_TEXT(entry, "range", "+- %.4g", sample.figure.high - sample.figure.value);
        SET_TEXT(entry, "extra", "%s%s%s", or_else(result->label, ""), result->label ? "\n" : "",
                 texts_join(&result->warnings, "\n"));
    }
    return write_unless_empty(entries, out);
}

bool render_bencher(const struct result *result, FILE *out)
{
    enum { LONGEST_NAME = 1024 };
    SCOPED(samples) samples = samples_of(result);
    SCOPED(index) seen = {0};
    json_auto_t *benchmarks = json_object();

    EACH(sample, samples) {
        json_auto_t *name = new_text("%.*s", LONGEST_NAME, unique_name(&seen, result, &sample));
        json_t *measure = child_object(child_object(benchmarks, as_text(name)), sample.metric);
        set_number(measure, "value", sample.figure.value);
        set_number(measure, "lower_value", sample.figure.low);
        set_number(measure, "upper_value", sample.figure.high);
    }
    return write_unless_empty(benchmarks, out);
}
