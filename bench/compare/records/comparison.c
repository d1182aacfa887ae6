/* The fields of a comparison. */
#include "bench/compare/records/comparison.h"

#define LEAST_SHARE_OF_ROUND_TRIP 0.001
#define LEAST_CYCLES 1.0

static name_list test_names = {"", "yuen", "welch", "mann-whitney", "prediction", "paired", NULL};
static name_list side_names = {"", "old", "new", NULL};
name_list other_side_names = {
    "", "absent", "ran something else", "unavailable", "not-applicable", "failed", NULL};
name_list judgement_names = {"", "pass", "blind", "missing", "fail", NULL};

SCHEMA(gate_schema, struct gate_record, FIELD_OF(CHOICE, gate, judgement_names),
       FIELD(TEXT, gate_reason));

SCHEMA(main_change_schema, struct change, FIELD(NUMBER, old), FIELD(NUMBER, new),
       FIELD_AS("change", FIGURE, shift, ""), FIELD(FIGURE, percent),
       FIELD_AS("test", CHOICE, test_kind, test_names), FIELDS_OF(test, test_schema),
       FIELD_AS("core_old", NUMBER, old_core, ""), FIELD_AS("core_new", NUMBER, new_core, ""),
       FIELD_AS("core_change", FIGURE, shift_core, ""));
SCHEMA(cost_change_schema, struct change, FIELD_AS("cost_old", NUMBER, old, ""),
       FIELD_AS("cost_new", NUMBER, new, ""), FIELD_AS("cost_change", FIGURE, shift, ""),
       FIELD_AS("cost_percent", FIGURE, percent, ""),
       FIELD_AS("cost_verdict", CHOICE, test.verdict, verdict_names),
       FIELD_AS("cost_detectable", NUMBER, test.detectable, ""),
       FIELD_AS("cost_p", NUMBER, test.p, ""), FIELD_AS("cost_core_old", NUMBER, old_core, ""),
       FIELD_AS("cost_core_new", NUMBER, new_core, ""),
       FIELD_AS("cost_core_change", FIGURE, shift_core, ""));

SCHEMA(change_row_schema, struct change_row, FIELDS_OF(key, row_key_schema), FIELD(TEXT, column),
       FIELD(TEXT, cpu), FIELD(MARK, held), FIELD(TEXT, metric), FIELD(TEXT, unit),
       FIELD(TEXT, state), FIELDS_OF(main, main_change_schema), FIELDS_OF(cost, cost_change_schema),
       FIELD(COUNT, old_runs), FIELD(COUNT, new_runs), FIELD(COUNT, old_boots),
       FIELD(COUNT, new_boots), FIELD(INTEGER, tsc_hz), FIELD(FLAG, per_user_exit),
       FIELD(INTEGER, unit_hz), FIELD_OF(CHOICE, basis, basis_names),
       FIELDS_OF(judged, gate_schema), FIELD(MARK, unverified), FIELD(TEXTS, differences),
       FIELD(TEXT, on_top_of), FIELD(TEXT, note), FIELD(MARK, bases_differ),
       FIELD(MARK, states_differ), FIELD(TEXT, against), FIELD(TEXT, old_command_digest),
       FIELD(TEXT, command_digest));

SCHEMA(unmatched_schema, struct unmatched_row, FIELDS_OF(key, row_key_schema), FIELD(TEXT, column),
       FIELD(TEXT, cpu), FIELD_OF(CHOICE, only_in, side_names),
       FIELD_OF(CHOICE, other_side, other_side_names), FIELDS_OF(judged, gate_schema));

SCHEMA(difference_schema, struct difference, FIELD(TEXT, name), FIELD(TEXT, old), FIELD(TEXT, new),
       FIELD(TEXT, column));

SCHEMA(comparison_schema, struct comparison, FIELD(TEXTS, labels), FIELD(TEXT, next),
       FIELD(TEXT, no_verdict), FIELD_ALWAYS("results", LIST, rows, change_row_schema),
       FIELD_ALWAYS("unmatched", LIST, unmatched, unmatched_schema),
       FIELD_ALWAYS("host_differences", LIST, host_differences, difference_schema),
       FIELD(PROPERTIES, host_in_common));

const char *side_label(const struct comparison *comparison, enum side_name side, const char *column)
{
    if (side == SIDE_OLD)
        return comparison->labels.count ? comparison->labels.items[0] : "old";
    return or_else(column, "new");
}

bool compares_rates(const struct change_row *row)
{
    return same_text(row->metric, metrics[RATE].name);
}

const struct change *leading_change(const struct change_row *row)
{
    return isfinite(row->cost.old) ? &row->cost : &row->main;
}

double least_notable_change(const struct change_row *row, const struct change *change)
{
    if (change != &row->cost)
        return 0;
    return fmax(LEAST_SHARE_OF_ROUND_TRIP * row->main.old, LEAST_CYCLES);
}

/* Before 2.0, a comparison gave what it had judged in core cycles in TSC cycles too. */
static void migrate_change(struct change_row *row)
{
    struct change *changes[] = {&row->main, &row->cost};
    double tsc_cycles = row->main.old;

    add_reach(&row->key, NAN);
    row->held |= row->differences.count && starts_with(row->differences.items[0], "held");
    if (isfinite(row->unit_hz) || compares_rates(row))
        return;
    row->unit_hz = same_text(row->unit, unit_names[UNIT_NS]) ? 1e9 : row->tsc_hz;
    row->unit = or_else(row->unit, unit_names[UNIT_TSC]);
    if (isnan(row->main.old_core) || (isfinite(row->cost.old) && isnan(row->cost.old_core)))
        return;
    row->unit = unit_names[UNIT_CORE];
    row->unit_hz *= row->main.old_core / tsc_cycles;
    for (size_t i = 0; i < COUNT(changes); i++) {
        changes[i]->old = changes[i]->old_core;
        changes[i]->new = changes[i]->new_core;
        changes[i]->shift = changes[i]->shift_core;
    }
}

static void migrate(struct result *result)
{
    EACH(row, comparison_of(result)->rows) {
        migrate_change(row);
    }
}

static bool took_turns(const struct result *comparison)
{
    /* Before release 3 it had no run_id. */
    EACH(row, comparison_of(comparison)->rows) {
        if (row->main.test_kind == TEST_PAIRED)
            return true;
    }
    return comparison->run_id != NULL;
}

KIND(compare_kind, "compare", KIND_HAS_OWN_ROWS | KIND_HAS_COSTS, &comparison_schema,
     .migrate = migrate, .is_only_copy = took_turns);
