/* A row's fields (docs/result-format.md), and what makes two rows alike. */
#include "bench/result/row.h"

#include "lib/method/names.h"

#define METRIC_INFO(constant, ...) {__VA_ARGS__},
const struct metric_info metrics[METRICS] = {METRIC_TABLE(METRIC_INFO)};

name_list row_status_names = {"", "ok", "unavailable", "not-applicable", "failed", NULL};
name_list verdict_names = {"", "too-few-runs", "indistinguishable", "slower", "faster", NULL};
name_list reach_names = {"", "none", "syscall", "kvm-run", "kernel-exit", "userspace-exit", NULL};
static name_list rounds_names = {"", "alone", "shared", "unknown", NULL};
static name_list settling_names = {"", "unknown", "yes", "no", NULL};
name_list state_names = {
    [STATE_ALL] = "all", [STATE_ALONE] = "alone", [STATE_SHARED] = "shared", NULL};
name_list unit_names = {"", "core-cycles", "tsc-cycles", "ns", NULL};
name_list basis_names = {"", "measured", "at-least", "estimate", NULL};
name_list probe_names = {"",
                         [PROBE_INDIRECT] = "indirect",
                         [PROBE_CACHE] = "cache",
                         [PROBE_HISTORY] = "history",
                         [PROBE_RETURNS] = "returns",
                         NULL};

SCHEMA(finding_schema, struct effect_finding, FIELD_OF(CHOICE, effect, effect_names),
       FIELD_OF(CHOICE, probe, probe_names), FIELD(INTEGER, margin), FIELD(INTEGER, margin_of));

SCHEMA(state_schema, struct state_figures, FIELD(NUMBER, share), FIELD(FIGURE, cycles),
       FIELD(FIGURE, cycles_core), FIELD(FIGURE, cost), FIELD(FIGURE, cost_core),
       FIELD(FIGURE, route_cost), FIELD(INTEGER, launch_count), FIELD(SERIES_SET, launches));

SCHEMA(excess_schema, struct excess, FIELD(INTEGER, exits), FIELD(NUMBER, value),
       FIELD(NUMBER, low), FIELD(NUMBER, high));
SCHEMA(recovery_schema, struct recovery, FIELD_OF(LIST, excess, excess_schema),
       FIELD_OF(CHOICE, settled, settling_names), FIELD(INTEGER, settled_after),
       FIELD(INTEGER, washout), FIELD(INTEGER, runs));

SCHEMA(counter_schema, struct counter_figures, FIELD(FIGURE, per_exit), FIELD(FIGURE, change));

SCHEMA(step_schema, struct step_figures, FIELD(TEXT, name), FIELD(FIGURE, cost));

SCHEMA(row_key_schema, struct row_key, FIELD(TEXT, workload), FIELD(TEXT, exit),
       FIELD(TEXT, mitigation), FIELD(TEXT, site), FIELD(INTEGER, depth),
       FIELD_OF(CHOICE, reach, reach_names));

SCHEMA(variant_schema, struct row_variant, FIELD(TEXT, route), FIELD(TEXT, stands_for),
       FIELD(TEXT, options), FIELD(TEXT, title), FIELD(TEXT, command_digest),
       FIELD(MARK, unverified), FIELD_AS("inline", MARK, is_inline, ""));

SCHEMA(code_schema, struct code_record, FIELD(INTEGER, size), FIELD(INTEGER, entry),
       FIELD(INTEGER, alignment), FIELD(INTEGER, instructions), FIELD(TEXT, syntax),
       FIELD(PROPERTIES, defines), FIELD(TEXT, sha256), FIELD(TEXT, bytes));

SCHEMA(effect_schema, struct effect_record, FIELD_OF(CHOICE, effect, effect_names),
       FIELD(INTEGER, negative), FIELD(INTEGER, treated), FIELD(INTEGER, positive),
       FIELD(INTEGER, runs));

SCHEMA(config_schema, struct config_record, FIELD(TEXT, spec_ctrl), FIELD(TEXT, arch_capabilities));

SCHEMA(counts_schema, struct counts_record, FIELD(COUNT, iterations), FIELD(COUNT, user_exits),
       FIELD(COUNT, mitigation_runs), FIELD(COUNT, dropped), FIELD(COUNT, kvm_exits),
       FIELD(COUNT, signal_exits), FIELD(COUNT, kvm_user_exits), FIELD(COUNT, interrupts),
       FIELD(COUNT, peer_turns), FIELD(COUNT, vm_exits), FIELD(COUNT, msr_writes));

SCHEMA(distribution_schema, struct distribution, FIELD(INTEGER, samples), FIELD(NUMBER, mean),
       FIELD(NUMBER, p50), FIELD(NUMBER, p99), FIELD(INTEGERS, edges), FIELD(INTEGERS, counts),
       FIELD(INTEGER, above));

SCHEMA(test_schema, struct test, FIELD_OF(CHOICE, verdict, verdict_names), FIELD(NUMBER, p),
       FIELD(NUMBER, detectable));

SCHEMA(versus_schema, struct versus, FIELD(NUMBER, value), FIELD(NUMBER, low), FIELD(NUMBER, high),
       FIELDS_OF(test, test_schema));

SCHEMA(outlier_schema, struct outlier, FIELD(TEXT, file), FIELD(NUMBER, value));

SCHEMA(spread_schema, struct spread, FIELD(INTEGER, group), FIELD(INTEGER, results),
       FIELD(INTEGER, boots), FIELD(TEXT, metric), FIELD(NUMBER, lowest), FIELD(NUMBER, highest),
       FIELD_OF(LIST, outliers, outlier_schema));

SCHEMA(row_schema, struct row, FIELDS_OF(key, row_key_schema),
       FIELD_OF(CHOICE, status, row_status_names), FIELD(TEXT, reason),
       FIELDS_OF(test, test_schema), FIELD(FIGURES, figures), FIELD(TEXT, unit),
       FIELD_AS("quoted.unit", CHOICE, quoted.unit, unit_names),
       FIELD_AS("quoted.state", TEXT, quoted.state, ""),
       FIELD_AS("quoted.basis", CHOICE, quoted.basis, basis_names),
       FIELD_AS("state", CHOICE, rounds, rounds_names),
       FIELD_AS("states.alone", GROUP, states[STATE_ALONE], state_schema),
       FIELD_AS("states.shared", GROUP, states[STATE_SHARED], state_schema),
       FIELD_AS("states.all", GROUP, states[STATE_ALL], state_schema),
       FIELD_OF(GROUP, recovery, recovery_schema), FIELD_OF(MAP, counters, counter_schema),
       FIELD_OF(LIST, steps, step_schema), FIELD(TEXTS, not_modelled),
       FIELD_OF(GROUP, versus, versus_schema), FIELD(TEXT, control), FIELD(TEXT, on_top_of),
       FIELDS_OF(variant, variant_schema), FIELD(TEXT, note),
       FIELD_OF(GROUP, counts, counts_schema), FIELD_OF(GROUP, code, code_schema),
       FIELD(INTEGER, outer_count), FIELD(INTEGER, inner_count),
       FIELD_OF(GROUP, effect_check, effect_schema), FIELD_OF(GROUP, guest, config_schema),
       FIELD_OF(GROUP, control_guest, config_schema), FIELD(NUMBER, exits_per_second),
       FIELDS_OF(spread, spread_schema), FIELD(SERIES_SET, launches), FIELD(SERIES_SET, runs),
       FIELD_OF(GROUP, distribution, distribution_schema), FIELDS_OF(finding, finding_schema));

void row_set_status(struct row *row, enum row_status status, const char *reason)
{
    for (size_t i = 0; i < METRICS; i++) {
        row->figures[i] = NO_FIGURE;
        row->launches[i].count = 0;
    }

    row->counters.count = 0;
    row->rounds = ROUNDS_UNSTATED;
    row->on_top_of = NULL;
    row->quoted = (struct quoted_marks){0};
    schema_blank(&recovery_schema, &row->recovery);
    for (enum core_state state = 0; state < STATES; state++)
        schema_blank(&state_schema, &row->states[state]);
    schema_blank(&distribution_schema, &row->distribution);
    schema_blank(&versus_schema, &row->versus);
    schema_blank(&test_schema, &row->test);
    row->status = status;
    row->reason = textf("%s", reason);
}

void row_set_mitigation(struct row *row, const char *name)
{
    struct name parsed = name_parse(or_else(name, ""));

    row->key.mitigation = name;
    if (parsed.kind != NAME_BHB || !parsed.is_valid)
        return;
    row->outer_count = parsed.outer.first;
    row->inner_count = parsed.inner.first;
}

void row_add_step(struct row *row, const char *name)
{
    PUSH(row->steps, schema_new(&step_schema));
    row->steps.items[row->steps.count - 1]->name = name;
}

bool row_has(const struct row *row, enum metric metric)
{
    return isfinite(row->figures[metric].value);
}

enum core_state row_leading_state(const struct row *row)
{
    if (row->rounds == ROUNDS_ALONE)
        return STATE_ALONE;
    return same_text(row->quoted.state, state_names[STATE_SHARED]) ? STATE_SHARED : STATE_ALL;
}

bool same_state(const struct row *a, const struct row *b)
{
    return row_leading_state(a) == row_leading_state(b);
}

struct state_figures row_figures_in(const struct row *row, enum core_state state)
{
    struct state_figures figures = row->states[state];

    if (state == row_leading_state(row) || isnan(figures.route_cost.value))
        figures.route_cost = row->figures[ROUTE_COST];
    if (state != row_leading_state(row))
        return figures;
    figures.cycles = row->figures[CYCLES];
    figures.cost = row->figures[COST];
    figures.cost_core = row->figures[COST_CORE];
    if (isnan(figures.launch_count))
        figures.launch_count = (double)row->launches[CYCLES].count;
    return figures;
}

struct row row_as_saved(const struct row *row)
{
    struct row saved = *row;
    enum core_state leading = row_leading_state(row);

    if (row->rounds && isfinite(row->states[leading].launch_count))
        saved.states[leading] = row_figures_in(row, leading);
    return saved;
}

bool row_is_baseline(const struct row *row)
{
    return same_text(row->key.mitigation, "none");
}

const char *key_subject(const struct row_key *key)
{
    return or_else(key->workload, or_else(key->exit, ""));
}

const char *key_text(const struct row_key *key)
{
    return textf("%s\n%s\n%s\n%.0f", key_subject(key), or_else(key->mitigation, ""),
                 or_else(key->site, "vmm"), key->depth);
}

const char *variant_text(const struct row *row)
{
    const struct row_variant *variant = &row->variant;
    return textf("%s\n%s\n%d%d\n%s\n%s\n%s%s", or_else(variant->route, ""),
                 or_else(variant->stands_for, ""), variant->unverified, variant->is_inline,
                 or_else(row->code.sha256, ""), or_else(variant->options, ""),
                 or_else(variant->title, ""), or_else(variant->command_digest, ""));
}

enum metric row_main_metric(const struct row *row)
{
    return row_has(row, RATE) ? RATE : CYCLES;
}

bool key_stands_for(const struct row_key *key, const char *reason)
{
    /* wrap names its rows by reason, and our own exits begin with theirs, except for port I/O. */
    const char *exit = or_else(key->exit, "");

    return starts_with(same_text(exit, "outl") ? "io" : exit, reason);
}

bool is_part(const struct row_key *key)
{
    return key->reach == REACH_KVM_RUN || same_text(key->exit, KERNEL_PART);
}

bool key_is_without_vm(const struct row_key *key)
{
    return key->reach == REACH_NONE || key->reach == REACH_SYSCALL;
}

bool row_runs_in_vmm(const struct row *row)
{
    return row->key.reach != REACH_KERNEL_EXIT && same_text(or_else(row->key.site, "vmm"), "vmm") &&
           !row->control_guest.spec_ctrl;
}

bool row_is_per_user_exit(const struct row *row)
{
    return row_runs_in_vmm(row) && !key_is_without_vm(&row->key);
}

void add_reach(struct row_key *key, double user_exits)
{
    if (key->reach != REACH_UNKNOWN)
        return;
    if (same_text(key->exit, "cancelled"))
        key->reach = REACH_KVM_RUN;
    else if (same_text(key->exit, "no-exit"))
        key->reach = REACH_NONE;
    else if (user_exits > 0 || (user_exits == 0 && key->workload))
        key->reach = REACH_USER_EXIT;
    else if (user_exits == 0)
        key->reach = REACH_KERNEL_EXIT;
}

bool quotes_cost(const struct row *row)
{
    return row_has(row, COST) && !row_is_baseline(row);
}

bool quoted_on_top(const struct row *row)
{
    return row->on_top_of && row->quoted.basis <= BASIS_MEASURED && !row_is_baseline(row);
}
