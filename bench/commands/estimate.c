/* `estimate`: the cores that each mitigation takes at given rates of exits. */
#include "bench/price/price.h"
#include "bench/report/views/price_words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/figures/summarise.h"
#include "bench/import/read.h"

#define ONE_RATE "estimate needs exactly one of --rate=N, --total-rate=N and --rates=FILE"

struct options {
    double rate, total_rate, seconds;
    struct texts rate_files;
    bool any_cpu;
};

struct inputs {
    struct estimate_request request;
    struct results origins; /* of the rates */
    struct index runs;
    bool has_rates;
};

/* A file is known by its content: it holds rates, or costs, or for wrap both. */
static int read_file(struct inputs *inputs, const char *path, double seconds, bool for_rates,
                     struct error *error)
{
    SCOPED struct results found = {0};
    bool has_rates = false;
    size_t before = inputs->request.rates.count;
    struct stat file;
    bool is_repeat = stat(path, &file) == 0 &&
                     index_repeats(&inputs->runs, textf("file %lu %lu", file.st_dev, file.st_ino));
    int status = rates_read(path, seconds, &inputs->request.rates, &found, error);

    if (is_repeat && inputs->request.rates.count > before)
        status = FAIL(error, STATUS_USAGE,
                      "%s is given twice, which would double its rate; give it once", path);
    EACH(result, found) {
        result->file = file_name(path);
        summarise_loaded(result);
        if (result->kind == KIND_WATCH) {
            has_rates |= keep_watch(result, &inputs->request.watches);
        } else if (for_rates) {
            is_repeat = result->run_id && index_repeats(&inputs->runs, result->run_id);
            PUSH(inputs->origins, result);
            if (!is_repeat)
                rates_add(&inputs->request.rates, result);
            has_rates |= is_repeat;
        } else {
            PUSH(inputs->request.sources, result);
        }
    }
    inputs->has_rates |= has_rates || inputs->request.rates.count > before;
    if (!status && for_rates && !has_rates && inputs->request.rates.count == before)
        return FAIL(error, STATUS_USAGE,
                    "%s holds no rate of exits; give a watch in which a VM ran, a result of wrap, "
                    "or the output of kvm_stat, perf stat, Firecracker or virsh domstats",
                    path);
    return status;
}

static int read_files(struct inputs *inputs, const struct call *call, struct error *error)
{
    const struct options *own = call->own;

    EACH(path, call->operands) {
        int status = read_file(inputs, path, own->seconds, false, error);
        /* The first file must hold costs, so what is wrong with it is said in those terms. */
        if (status && path_at == 0)
            status = results_load(path, &inputs->request.sources, error);
        TRY(status);
    }
    EACH(path, own->rate_files) {
        TRY(read_file(inputs, path, own->seconds, true, error));
    }
    return STATUS_OK;
}

static int choose_rates(struct inputs *inputs, const struct options *own, struct error *error)
{
    struct estimate_request *request = &inputs->request;
    struct exit_rate typed = {.mean = lone_value(own->rate + own->total_rate),
                              .is_total = own->total_rate > 0};

    if (typed.mean.value > 0 && inputs->has_rates)
        return FAIL(error, STATUS_USAGE, ONE_RATE);
    if (typed.mean.value > 0)
        PUSH(request->rates, typed);
    bool has_rates = inputs->has_rates || request->rates.count > 0;
    EACH(source, request->sources) {
        if (!has_rates)
            rates_add(&request->rates, source);
    }
    if (!request->sources.count)
        return FAIL(error, STATUS_USAGE,
                    "no file holds costs; add a result saved by measure or by wrap");
    return has_rates || request->rates.count
               ? STATUS_OK
               : FAIL(error, STATUS_USAGE, ONE_RATE ", or a watch in which a VM ran");
}

static int run(struct call *call, struct error *error)
{
    const struct options *own = call->own;
    struct inputs inputs = {
        .request = {.baseline = call->request.baseline, .any_cpu = own->any_cpu}};
    int ways = (own->rate > 0) + (own->total_rate > 0) + (own->rate_files.count > 0);

    if (ways > 1)
        return FAIL(error, STATUS_USAGE, ONE_RATE);
    int status = read_files(&inputs, call, error);
    if (status && !ways && call->operands.count == 1)
        error_set(error, "%s. Also, " ONE_RATE, error->text);
    if (!status)
        status = choose_rates(&inputs, own, error);
    if (!status)
        status = estimate(&inputs.request, &call->session->result, error);
    if (!status)
        put_into_words(call->session->result);
    results_free(&inputs.request.sources);
    results_free(&inputs.origins);
    results_free(&inputs.request.watches);
    index_free(&inputs.runs);
    free(inputs.request.rates.items);
    call->session->complete = status == STATUS_OK;
    return status;
}

static PARSER(parse_rate)
{
    double *rate = field;

    if (*rate > 0)
        return FAIL(error, STATUS_USAGE, "--%s is given twice; give the sum once", spec->name);
    const char *unit = scan_decimal(value, rate), *dot = strchr(value, '.');

    if (!unit || !is_one_of(unit, (const char *[]){"", "k", "K", "M", NULL}) || *rate <= 0)
        return FAIL(error, STATUS_USAGE,
                    "give exits a second as a number above 0, such as 50000 or 50k");
    if (!*unit && dot && dot - value <= 3 && strlen(dot) == strlen(".000") && *rate >= 1)
        return FAIL(error, STATUS_USAGE,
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
        .rank = 100, .least_operands = 1, .most_operands = SIZE_MAX, .shared_options = "baseline",
        .options = options, .options_size = sizeof(struct options), .run = run);
