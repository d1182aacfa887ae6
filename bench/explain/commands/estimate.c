/* `estimate`: the cores that each mitigation takes at given rates of exits. */
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/explain/price/price.h"
#include "bench/explain/views/price_words.h"
#include "bench/import/read.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/load.h"
#include "bench/measure/session.h"

#define ONE_RATE "estimate needs exactly one of --rate=N, --total-rate=N and --rates=FILE"

struct options {
    double rate, total_rate, seconds;
    struct texts rate_files;
    bool any_cpu;
};

struct reading {
    struct inputs inputs;
    struct estimate_request request;
    struct exit_rates wrapped; /* the rates of the sources, for want of any others */
    struct index runs;
    bool has_rates;
};

/* Takes the result over. Sets *has_rates if a VM ran in it. */
static int take_result(struct reading *reading, struct result *result, bool for_rates,
                       bool *has_rates)
{
    SCOPED(exit_rates) rates = {0};

    rates_add(&rates, result);
    if (result->kind == &watch_kind || for_rates)
        *has_rates |= rates.count > 0;
    if (result->kind == &watch_kind)
        return inputs_add(&reading->inputs, result);
    if (for_rates) {
        inputs_keep_warnings(&reading->inputs, result);
        if (!result->run_id || !index_repeats(&reading->runs, result->run_id))
            PUSH_ALL(reading->request.rates, rates);
        return STATUS_OK;
    }
    PUSH_ALL(reading->wrapped, rates);
    TRY(check_cost_source(result));
    return inputs_add(&reading->inputs, result);
}

/* A file is known by its content: it holds rates, or costs, or for wrap both. */
static int read_file(struct reading *reading, const char *path, double seconds, bool for_rates)
{
    SCOPED(results) found = {0};
    size_t before = reading->request.rates.count;
    struct stat file;
    bool is_repeat = stat(path, &file) == 0 &&
                     index_repeats(&reading->runs, textf("file %lu %lu", file.st_dev, file.st_ino));
    int status = rates_read(path, seconds, &reading->request.rates, &found);
    bool has_rates = reading->request.rates.count > before;

    /* The first file must hold costs, so what is wrong with it is said in those terms. */
    if (status && !for_rates && !reading->inputs.results && !reading->has_rates)
        status = results_load(path, &found);
    if (is_repeat && has_rates)
        return REFUSE("%s is given twice, which would double its rate; give it once", path);
    TRY(status);
    EACH(result, found) {
        result->file = file_name(path);
        summarise_loaded(result);
        TRY(take_result(reading, result, for_rates, &has_rates));
    }
    reading->has_rates |= has_rates;
    if (for_rates && !has_rates)
        return REFUSE("%s holds no rate of exits; give a watch in which a VM ran, a result of "
                      "wrap, or the output of kvm_stat, perf stat, Firecracker or virsh domstats",
                      path);
    return STATUS_OK;
}

static int read_files(struct reading *reading, const struct call *call)
{
    const struct options *own = call->own;

    EACH(path, call->operands) {
        TRY(read_file(reading, path, own->seconds, false));
    }
    EACH(path, own->rate_files) {
        TRY(read_file(reading, path, own->seconds, true));
    }
    inputs_finish(&reading->inputs);
    return STATUS_OK;
}

static int choose_rates(struct reading *reading, const struct options *own)
{
    struct exit_rates *rates = &reading->request.rates;
    struct exit_rate typed = {.mean = lone_value(own->rate + own->total_rate),
                              .is_total = own->total_rate > 0};

    if (typed.mean.value > 0 && reading->has_rates)
        return REFUSE(ONE_RATE);
    if (typed.mean.value > 0)
        PUSH(*rates, typed);
    else if (!reading->has_rates)
        PUSH_ALL(*rates, reading->wrapped);
    if (!reading->inputs.sources.count)
        return REFUSE("no file holds costs; add a result saved by measure or by wrap");
    if (!reading->has_rates && !rates->count)
        return REFUSE(ONE_RATE ", or a watch in which a VM ran");
    return STATUS_OK;
}

static int run(struct call *call)
{
    const struct options *own = call->own;
    int ways = (own->rate > 0) + (own->total_rate > 0) + (own->rate_files.count > 0);

    if (ways > 1)
        return REFUSE(ONE_RATE);
    struct reading reading = {
        inputs_open(), .request = {.baseline = call->request.baseline, .any_cpu = own->any_cpu}};
    int status = read_files(&reading, call);
    if (status && !ways && call->operands.count == 1)
        return FAIL(status, "%s. Also, " ONE_RATE, error_text());
    TRY(status);
    TRY(choose_rates(&reading, own));
    TRY(estimate(&reading.inputs, &reading.request, &call->session->result));
    put_into_words(call->session->result);
    call->session->complete = true;
    return STATUS_OK;
}

static int parse_rate(const struct option_spec *spec, void *field, char *value)
{
    double *rate = field;

    if (*rate > 0)
        return REFUSE("--%s is given twice; give the sum once", spec->name);
    const char *unit = scan_decimal(value, rate), *dot = strchr(value, '.');

    if (!unit || !is_one_of(unit, (const char *[]){"", "k", "K", "M", NULL}) || *rate <= 0)
        return REFUSE("give exits a second as a number above 0, such as 50000 or 50k");
    if (!*unit && dot && dot - value <= 3 && strlen(dot) == strlen(".000") && *rate >= 1)
        return REFUSE(
            "the dot may group thousands; give exits a second without one, such as 50000");
    if (*unit)
        *rate *= *unit == 'M' ? 1e6 : 1e3;
    return STATUS_OK;
}

static const struct option_spec options[] = {
    {"rate", "N", "userspace exits a second", parse_rate, AT(rate)},
    {"total-rate", "N", "exits of all kinds a second", parse_rate, AT(total_rate)},
    {"rates", "FILE", "from watch, wrap, kvm_stat, perf or a VMM", parse_another, AT(rate_files)},
    {"time", "SECONDS", "what a rate file covers, if it does not say", parse_seconds, AT(seconds)},
    {"any-cpu", NULL, "use costs from another CPU model too", parse_flag, AT(any_cpu)},
    {0},
};

COMMAND(.name = "estimate", .example = "estimate costs.json --rate=50000",
        .usage = "estimate FILE... --rates=FILE", .summary = "the cores that each mitigation takes",
        .group = GROUP_EXPLAIN, .rank = 100, .least_operands = 1, .most_operands = SIZE_MAX,
        .shared_options = "baseline", .options = options, .options_size = sizeof(struct options),
        .run = run);
