/* The fields of an estimate and of a fleet. */
#include "bench/explain/records/records.h"

SCHEMA(usage_schema, struct usage, FIELD(FIGURE, user_exits_per_second), FIELD(FIGURE, cores),
       FIELD(FIGURE, saving), FIELD(MARK, lower_bound), FIELD(MARK, rough),
       FIELD(NUMBER, events_per_second), FIELD(NUMBER, cores_at_most), FIELD(MARK, misses_exits));

SCHEMA(estimate_row_schema, struct estimate_row, FIELD(TEXT, host), FIELD(TEXT, vm),
       FIELDS_OF(row, row_schema), FIELD(FLAG, upper_bound), FIELDS_OF(usage, usage_schema),
       FIELD(FIGURE, cores_if_shared), FIELD(TEXT, cost_from), FIELD(MARK, exceeds_vcpus),
       FIELD(FLAG, applies), FIELD(TEXT, no_saving), FIELD(INTEGER, vms));

SCHEMA(estimate_schema, struct estimate_body,
       FIELD_ALWAYS("results", LIST, rows, estimate_row_schema), FIELD(NUMBER, exit_rate),
       FIELD(NUMBER, peak_exit_rate), FIELD(FLAG, upper_bound), FIELD(MARK, counts_all_exits),
       FIELD(TEXTS, assumptions), FIELD_OF(LIST, hosts, estimate_row_schema),
       FIELD_OF(LIST, total, estimate_row_schema), FIELD(INTEGER, vms),
       FIELD_OF(GROUP, summary, fleet_summary_schema));

name_list protection_names = {"",          "unprotected",  "no effect", "unknown",
                              "protected", "not affected", NULL};

SCHEMA(cores_used_schema, struct cores_used, FIELD(TEXT, host), FIELD(TEXT, vm), FIELD(TEXT, name),
       FIELD(TEXT, mitigated), FIELD_OF(CHOICE, protection, protection_names), FIELD(TEXT, doubt),
       FIELD(FLAG, counted), FIELD(TEXT, cpu), FIELD(TEXT, time), FIELD(NUMBER, seconds),
       FIELD(INTEGER, online_cpus), FIELD(FIGURE, share), FIELD(FIGURE, would_take),
       FIELD(FLAG, qualifies), FIELD(INTEGER, vms), FIELDS_OF(usage, usage_schema),
       FIELD(TEXT, reason));

SCHEMA(fleet_summary_schema, struct fleet_summary, FIELD(TEXT, conclusion), FIELD(INTEGER, vms),
       FIELD(INTEGER, covered_vms), FIELD(INTEGER, online_cpus), FIELD(INTEGER, host_count),
       FIELD(COUNT, mitigated), FIELD(COUNT, qualifying), FIELD(COUNT, unpriced),
       FIELD(COUNT, uncounted), FIELDS_OF(usage, usage_schema),
       FIELD_OF(LIST, hosts, cores_used_schema), FIELD_OF(LIST, dearest_vms, cores_used_schema));

SCHEMA(fleet_schema, struct fleet_body, FIELD_OF(GROUP, summary, fleet_summary_schema),
       FIELD_ALWAYS("groups", LIST, groups, host_group_schema),
       FIELD_OF(LIST, cores, result_schema));

const struct host_group *group_of_row(const struct result *fleet, const struct row *row)
{
    const struct host_groups *groups = &fleet_of(fleet)->groups;
    bool exists = row->spread.group >= 1 && row->spread.group <= (double)groups->count;

    return exists ? groups->items[(size_t)row->spread.group - 1] : NULL;
}

/* Release 1 saved only the share of a core, in percent. */
static void migrate(struct result *result)
{
    EACH(line, estimate_of(result)->rows) {
        if (isnan(line->usage.cores.value))
            line->usage.cores = interval_scaled(line->row.figures[SHARE], 0.01);
    }
}

KIND(estimate_kind, "estimate", KIND_HAS_OWN_ROWS | KIND_IS_DERIVED, &estimate_schema,
     .migrate = migrate);
