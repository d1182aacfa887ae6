/* Prometheus's text format, for the textfile collector. That drops a file that has time stamps. */
#include "bench/report/view.h"
#include "bench/result/json.h"

/* lead is the name of the label, with the brace or comma that comes before it. */
static void write_label(FILE *out, const char *lead, const char *value)
{
    write_escaped(out, textf("%s=\"", lead), valid_text(value), "\"\\", '\\');
    fputc('"', out);
}

/* Two rows can have the same labels, and two samples must not. */
static void write_sample(FILE *out, const struct sample *sample, size_t repeat, const char *bound,
                         double value)
{
    if (!isfinite(value))
        return;
    fprintf(out, "exitbench_%s", sample->metric);
    write_label(out, "{bound", bound);
    EACH(label, sample->labels) {
        write_label(out, textf(",%s", label.name), label.value);
    }
    if (same_text(sample->metric, "rate"))
        write_label(out, ",unit", sample->unit);
    if (repeat)
        write_label(out, ",repeat", textf("%zu", repeat));
    fprintf(out, "} %.10g\n", value);
}

static void write_info(FILE *out, const struct result *result)
{
    const struct host_record *host = &result->host;

    fputs("# HELP exitbench_info Where and how the result was made\n# TYPE exitbench_info gauge\n",
          out);
    write_label(out, "exitbench_info{kind", result->kind->name);
    write_label(out, ",cpu", or_else(host->cpu, ""));
    write_label(out, ",kernel", or_else(host->kernel, ""));
    write_label(out, ",microcode", or_else(host->microcode, ""));
    write_label(out, ",backend", or_else(host->backend, ""));
    write_label(out, ",label", or_else(result->label, ""));
    write_label(out, ",functional_only", result->functional_only == FLAG_YES ? "true" : "false");
    fputs("} 1\n", out);
    if (result->warnings.count)
        fputs("# HELP exitbench_warning What to know before the figures are used\n"
              "# TYPE exitbench_warning gauge\n",
              out);
    SCOPED(index) seen = {0};
    EACH(warning, result->warnings) {
        if (index_repeats(&seen, warning))
            continue;
        write_label(out, "exitbench_warning{text", warning);
        fputs("} 1\n", out);
    }
}

bool render_prometheus(const struct result *result, FILE *out)
{
    SCOPED(samples) samples = samples_of(result);
    SCOPED(groups) families = {0};
    SCOPED(index) seen = {0};

    /* A host with no VM still has a file to write. */
    if (!samples.count && !view_of(result)->may_lack_samples)
        return false;
    write_info(out, result);
    for (size_t i = 0; i < samples.count; i++)
        groups_add(&families, samples.items[i].metric, &samples.items[i]);
    EACH(family, families) {
        fprintf(out, "# HELP exitbench_%s %s\n# TYPE exitbench_%s gauge\n", family->name,
                ((struct sample *)family->items[0])->help, family->name);
        EACH_OF(struct sample, sample, family) {
            bool repeats =
                index_repeats(&seen, textf("%s %s", family->name, sample_name(result, sample)));
            size_t repeat = repeats ? (size_t)(sample - samples.items) : 0;
            write_sample(out, sample, repeat, "value", sample->figure.value);
            write_sample(out, sample, repeat, "low", sample->figure.low);
            write_sample(out, sample, repeat, "high", sample->figure.high);
        }
    }
    return true;
}
