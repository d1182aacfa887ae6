/* Finds which rows answer to which, and says how what they ran differs. */
#include "bench/compare/compare.h"

#include "bench/measure/load.h"

const char *match_key(const struct result *result, const struct row *row)
{
    struct row_key key = row->key;
    /* Two runs that each held one mitigation are meant to be set against each other. */
    if (result->method.hold == FLAG_YES)
        key.mitigation = NULL;
    /* Runs are often titled for their side. */
    if (row->variant.title && key.workload)
        key.workload = textf("%.*s", (int)strcspn(key.workload, " "), key.workload);
    return textf("%s\n%s", result_is(result, KIND_HAS_OWN_EXITS) ? result->kind->name : "",
                 key_text(&key));
}

static void say_if_differs(struct change_row *row, const char *what, const char *old,
                           const char *new)
{
    if (!same_text(old, new))
        PUSH(row->differences,
             textf("%s: %s -> %s", what, or_else(old, "none"), or_else(new, "none")));
}

static const char *code_name(const struct row *row)
{
    return textf("%.0f bytes (SHA-256 %.8s)", row->code.size, row->code.sha256);
}

static void describe_differences(struct change_row *row, const char *old_label,
                                 const struct row *old, const struct row *new)
{
    const struct row_variant *a = &old->variant, *b = &new->variant;
    row->held = !same_text(old->key.mitigation, new->key.mitigation);
    say_if_differs(row, "held", old->key.mitigation, new->key.mitigation);
    say_if_differs(row, "route", a->route, b->route);
    say_if_differs(row, "stands for", a->stands_for, b->stands_for);
    say_if_differs(row, "timed", a->is_inline ? "inline" : "called",
                   b->is_inline ? "inline" : "called");
    say_if_differs(row, "title", a->title, b->title);
    if (a->options && b->options)
        say_if_differs(row, "options", a->options, b->options);
    /* Another mitigation's code differs as a matter of course. */
    if (!row->differences.count && old->code.sha256 && new->code.sha256)
        say_if_differs(row, "code", code_name(old), code_name(new));
    say_if_differs(row, "effect", a->unverified ? "unverified" : "verified",
                   b->unverified ? "unverified" : "verified");
    say_if_differs(row, "kernel's barrier", old->on_top_of, new->on_top_of);
    if (same_text(old->on_top_of, new->on_top_of) && new->quoted.basis <= BASIS_MEASURED)
        row->on_top_of = new->on_top_of;
    row->unverified = a->unverified || b->unverified;
    row->note = old->note;
    if (!same_text(old->note, new->note))
        row->note = textf("%s: %s; %s: %s", old_label, or_else(old->note, "no note"), row->column,
                          or_else(new->note, "no note"));
}

struct match {
    struct pool *old, *new;
    bool newly_fails;
};

struct column {
    struct result *result;
    struct side *old, *new;
    struct test_terms terms;
    LIST(struct match) matches;
};

static void add_match(struct column *column, struct match match)
{
    const struct row *old = match.old->row, *new = match.new->row;
    if (row_main_metric(old) != row_main_metric(new) || !same_text(old->unit, new->unit))
        return;
    match.old->matched = true;
    match.new->matched = true;
    PUSH(column->matches, match);
}

/* The first such pool from this one on, among those of its key; or NULL. */
static struct pool *next_unmatched(struct pool *pool, enum row_status status)
{
    while (pool && (pool->matched || pool->row->status != status))
        pool = pool->next;
    return pool;
}

/* Like goes with like. What then remains is compared only if there is no choice about it. */
static void match_pools(struct column *column, struct pool *old, struct pool *new)
{
    bool newly_fails = next_unmatched(new, ROW_FAILED) && !next_unmatched(old, ROW_FAILED);
    for (struct pool *a = old; a; a = a->next)
        for (struct pool *b = new; b; b = b->next)
            if (a->variant == b->variant && a->row->status == ROW_OK)
                add_match(column, (struct match){a, b, newly_fails});
    old = next_unmatched(old, ROW_OK);
    new = next_unmatched(new, ROW_OK);
    if (old && new && !next_unmatched(old->next, ROW_OK) && !next_unmatched(new->next, ROW_OK))
        add_match(column, (struct match){old, new, newly_fails});
}

static bool same_cpu(const struct pool *a, const struct pool *b)
{
    return host_key_text(&a->group->key, SAME_CPU) == host_key_text(&b->group->key, SAME_CPU);
}

/* A row says which CPU it is from where its side has several. */
static const char *cpu_of(const struct side *side, const struct pool *pool)
{
    return side->pools.groups.count > 1 ? host_in_words(&pool->group->key, SAME_CPU, NULL) : NULL;
}

/* What became of a row on the other side. If that side has the same CPU, only its pools count. */
static enum other_side fate_of(const struct pool *own, const struct pool *twins)
{
    static const enum other_side fates[] = {[ROW_UNSTATED] = OTHER_NOT_APPLICABLE,
                                            [ROW_OK] = OTHER_RAN_SOMETHING_ELSE,
                                            [ROW_UNAVAILABLE] = OTHER_UNAVAILABLE,
                                            [ROW_NOT_APPLICABLE] = OTHER_NOT_APPLICABLE,
                                            [ROW_FAILED] = OTHER_FAILED};
    static const enum other_side by_weight[] = {OTHER_RAN_SOMETHING_ELSE, OTHER_FAILED,
                                                OTHER_UNAVAILABLE, OTHER_NOT_APPLICABLE};
    bool has_same_cpu = false;

    for (const struct pool *twin = twins; twin; twin = twin->next)
        has_same_cpu |= same_cpu(own, twin);
    for (size_t i = 0; i < COUNT(by_weight); i++)
        for (const struct pool *twin = twins; twin; twin = twin->next)
            if (fates[twin->row->status] == by_weight[i] && (!has_same_cpu || same_cpu(own, twin)))
                return by_weight[i];
    return OTHER_ABSENT;
}

static void list_unmatched(const struct column *column, struct side *own, struct side *other)
{
    EACH(pool, own->pools.all) {
        struct unmatched_row item = {pool->row->key, column->new->label, cpu_of(own, pool),
                                     own == column->old ? SIDE_OLD : SIDE_NEW,
                                     .other_side =
                                         fate_of(pool, pools_find(&other->pools, pool->key))};
        for (const struct pool *twin = pools_find(&own->pools, pool->key); twin; twin = twin->next)
            item.has_matched_twin |= twin->matched && same_cpu(pool, twin);
        if (!pool->matched && pool->row->status == ROW_OK)
            PUSH(comparison_of(column->result)->unmatched, duplicate(&item, sizeof(item)));
    }
    EACH(pool, own->pools.all) {
        pool->matched = false;
    }
}

static void add_row(const struct column *column, struct match match)
{
    const struct row *old = match.old->row, *new = match.new->row;
    struct change_row *row = schema_new(&change_row_schema);
    PUSH(comparison_of(column->result)->rows, row);
    row->key = new->key;
    row->column = column->new->label;
    row->cpu = or_else(cpu_of(column->old, match.old), cpu_of(column->new, match.new));
    if (row->cpu)
        say_if_differs(row, "CPU", host_in_words(&match.old->group->key, SAME_CPU, NULL),
                       host_in_words(&match.new->group->key, SAME_CPU, NULL));
    row->newly_fails = match.newly_fails;
    row->old_command_digest = old->variant.command_digest;
    row->command_digest = new->variant.command_digest;
    describe_differences(row, column->old->label, old, new);
    /* Sides that take turns were given their commands by the user. */
    if (!column->terms.in_rounds)
        say_if_differs(row, "another command", row->old_command_digest, row->command_digest);
    change_measure(row, match.old, match.new, column->terms);
    bool has_boots =
        MOST(row->old_boots, row->new_boots) >= 2 &&
        (LEAST(row->old_boots, row->new_boots) >= 2 || row->main.test_kind == TEST_PREDICTION);
    if (!has_boots && !column->terms.in_rounds && !column->terms.expects_one_boot)
        result_warn(column->result, "With one boot on a side, a change may be only boot-to-boot "
                                    "variation. Give files from several boots of each side.");
}

static void add_column(struct result *result, struct side *old, struct side *new,
                       struct test_terms terms)
{
    struct column column = {.result = result, .old = old, .new = new, .terms = terms};
    size_t tests = 0;
    EACH(pool, old->pools.all) {
        if (pool == pools_find(&old->pools, pool->key))
            match_pools(&column, pool, pools_find(&new->pools, pool->key));
    }
    EACH(match, column.matches) {
        tests += change_tests(match.old->row);
    }
    column.terms.tests *= tests;
    EACH(match, column.matches) {
        add_row(&column, match);
    }
    list_unmatched(&column, old, new);
    list_unmatched(&column, new, old);
}

static void pool_side(struct side *side, struct index *on_any_side, struct result *into)
{
    side->pools = (struct pools){.level = SAME_CPU, .key_of = match_key};
    EACH(result, side->results) {
        const char *identity = run_identity(result);
        if (!pools_add(&side->pools, result, into))
            continue;
        if (index_repeats(on_any_side, identity))
            result_warn(into, "The same run stands on more than one side, which hides any change.");
        result_inherit(into, result);
    }
    if (side->pools.groups.count > 1)
        result_warn(into,
                    "The side '%s' mixes CPU models or core types. Each is compared by itself, and "
                    "its rows name it.",
                    side->label);
}

void side_add_copy(struct side *side, const struct result *result)
{
    struct result *copy = result_copy(result);

    summarise_loaded(copy);
    PUSH(side->results, copy);
}

struct result *compare_sides(struct side *sides, size_t count, struct test_terms terms)
{
    struct result *result = result_new(&compare_kind);
    SCOPED(index) on_any_side = {0};
    for (size_t i = 0; i < count; i++) {
        PUSH(comparison_of(result)->labels, sides[i].label);
        pool_side(&sides[i], &on_any_side, result);
    }
    terms.tests *= count - 1;
    for (size_t i = 1; i < count; i++)
        add_column(result, &sides[0], &sides[i], terms);
    compare_hosts(result, sides, count);

    return result;
}

bool comparison_is_clear(const struct comparison *comparison)
{
    EACH(row, comparison->rows) {
        struct interval percent = leading_change(row)->percent;
        bool is_found = percent.high - percent.low <= fabs(percent.value);
        if (!is_found && !(percent.low >= -1 && percent.high <= 1))
            return false;
    }
    return true;
}
