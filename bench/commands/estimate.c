/* `estimate`: the share of a core that each mitigation takes at a rate of exits. */
#include "bench/analysis/estimate.h"

#include <string.h>

#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/import/read.h"

struct options {
    double rate, total_rate;
    const char *rate_file;
};

static int read_rate(const struct call *call, struct exit_rate *rate, struct error *error)
{
    const struct options *own = call->own;
    const char *log = or_else(own->rate_file, call->operands.items[1]);
    if (call->repeat.count + call->operands.count != 2)
        return FAIL(error, STATUS_USAGE,
                    "estimate needs exactly one of --rate=N, --total-rate=N and --kvm-stat=LOG");
    *rate = (struct exit_rate){.mean = lone_value(own->rate + own->total_rate),
                               .is_total = own->total_rate > 0};
    if (!log)
        return STATUS_OK;
    struct exit_rates rates = {0};
    struct results records = {0};
    TRY(rates_read(log, 0, &rates, &records, error));
    *rate = rates.items[0];
    __builtin_free(rates.items);
    return STATUS_OK;
}

static int run(struct call *call, struct error *error)
{
    const char *path = call->operands.items[0];
    struct results results = {0};
    struct exit_rate rate;
    TRY(read_rate(call, &rate, error));
    int status = results_load(path, &results, error);
    if (!status && results.count != 1)
        status = FAIL(error, STATUS_USAGE, "%s holds %zu results; give a file with one", path,
                      results.count);
    else if (!status && estimate(results.items[0], &rate, &call->session->result, error))
        status = FAIL(error, STATUS_USAGE, "%s: %s", path, error->text);
    results_free(&results);
    call->session->complete = status == STATUS_OK;
    return status;
}

static PARSER(parse_rate)
{
    double *rate = field;
    const char *unit = scan_decimal(value, rate);
    (void)spec;
    if (!unit || !is_one_of(unit, (const char *[]){"", "k", "K", "M", NULL}) || *rate <= 0)
        return FAIL(error, STATUS_USAGE,
                    "give exits a second as a number above 0, such as 50000 or 50k");
    if (*unit)
        *rate *= *unit == 'M' ? 1e6 : 1e3;
    return STATUS_OK;
}

#define AT(member) .offset = offsetof(struct options, member)

static const struct option_spec options[] = {
    {"rate", "N", "userspace exits a second", parse_rate, AT(rate)},
    {"total-rate", "N", "all exits a second: gives an upper bound", parse_rate, AT(total_rate)},
    {"kvm-stat", "LOG", "take the rate from kvm_stat's output", parse_text, AT(rate_file)},
    {0},
};

COMMAND(.name = "estimate", .usage = "estimate FILE --rate=N",
        .summary = "the share of a core at N exits a second", .rank = 100, .least_operands = 1,
        .most_operands = 2, .options = options, .options_size = sizeof(struct options), .run = run);
