/* `report`, `compare` and `estimate`. Files are read one at a time, so a fleet's worth fits. */
#include "bench/cli/saved.h"

#include "bench/analysis/estimate.h"
#include "bench/analysis/pool.h"
#include "bench/analysis/summarise.h"

/* Replaces what records held with the file's. */
static int load(const char *path, json_t *records, struct error *error)
{
    json_array_clear(records);
    TRY(results_read(path, records, error));
    FOR_EACH(record, records) {
        summarise_loaded(record);
    }
    return STATUS_OK;
}

/* Adds each record of a file to a fleet's groups or, if fleet is NULL, to one side of a comparison.
 */
static int gather(const char *path, const json_t *records, json_t *fleet, json_t *into,
                  struct error *error)
{
    FOR_EACH(record, records) {
        if (!record_is_measured(record))
            return FAIL(error, STATUS_USAGE,
                        "%s is a result of kind '%s', with no measurements to combine; give it to "
                        "report by itself",
                        path, get_text(record, "kind"));
        json_t *file = new_text("%s", path);
        if (fleet)
            fleet_add(fleet, into, record, file);
        else
            side_add(into, record, file);
        json_decref(file);
    }
    return STATUS_OK;
}

static int report(const struct options *options, json_t *records, json_t *fleet, json_t *groups,
                  json_t **shown, struct error *error)
{
    const char *baseline = options->request.baseline;
    for (size_t i = 0; i < options->operand_count; i++) {
        TRY(load(options->operands[i], records, error));
        if (options->operand_count == 1 && json_array_size(records) == 1) {
            if (baseline)
                TRY(compare_with_baseline(json_array_get(records, 0), baseline, error));
            *shown = json_incref(json_array_get(records, 0));
            return STATUS_OK;
        }
        if (baseline)
            return FAIL(error, STATUS_USAGE,
                        "--baseline pairs the launches of one result; give one file");
        TRY(gather(options->operands[i], records, fleet, groups, error));
    }
    fleet_finish(fleet, groups);
    *shown = json_incref(fleet);
    return STATUS_OK;
}

int run_report(struct options *options, struct outcome *outcome, struct error *error)
{
    json_t *records = json_array(), *fleet = record_new("fleet"), *groups = json_object();
    set_flag(fleet, "functional_only", false);
    int status = report(options, records, fleet, groups, &outcome->record, error);
    json_decref(records);
    json_decref(fleet);
    json_decref(groups);
    return status;
}

int run_compare(struct options *options, struct outcome *outcome, struct error *error)
{
    size_t split = options->has_vs ? options->vs_at : options->operand_count == 2;
    if (split == 0 || split == options->operand_count)
        return FAIL(error, STATUS_USAGE,
                    "compare needs files on both sides: compare OLD... --vs NEW...");
    json_t *records = json_array(), *sides[] = {json_object(), json_object()};
    int status = STATUS_OK;
    for (size_t i = 0; i < options->operand_count && !status; i++) {
        status = load(options->operands[i], records, error);
        if (!status)
            status = gather(options->operands[i], records, NULL, sides[i >= split], error);
    }
    if (!status) {
        outcome->record = compare_sides(sides[0], sides[1]);
        if (!json_array_size(record_rows(outcome->record)))
            status = FAIL(error, STATUS_USAGE,
                          "the two sides have no row in common; measure the same exits and "
                          "mitigations on both");
        else if (options->has_limit)
            status =
                compare_gate(outcome->record, options->limit, options->limit_is_percent, error);
    }
    json_decref(records);
    json_decref(sides[0]);
    json_decref(sides[1]);
    return status;
}

int run_estimate(struct options *options, struct outcome *outcome, struct error *error)
{
    const char *path = options->operands[0],
               *log = options->rate_file ? options->rate_file : options->operands[1];
    struct exit_rate rate = {options->rate, 0, 0, options->rate_is_total};
    if (options->rates_given + (options->rate_file != NULL) + (options->operands[1] != NULL) != 1)
        return FAIL(error, STATUS_USAGE,
                    "estimate needs exactly one of --rate=N, --total-rate=N and --kvm-stat=LOG");
    if (log)
        TRY(kvm_stat_read(log, &rate, error));
    json_t *records = json_array();
    int status = load(path, records, error);
    if (!status && json_array_size(records) != 1)
        status = FAIL(error, STATUS_USAGE, "%s holds %zu results; give a file with one", path,
                      json_array_size(records));
    else if (!status && estimate(json_array_get(records, 0), &rate, &outcome->record, error))
        status = FAIL(error, STATUS_USAGE, "%s: %s", path, error->text);
    json_decref(records);
    return status;
}
