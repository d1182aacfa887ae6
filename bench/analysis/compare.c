/* Finds which rows answer to which, and says how what they ran differs. */
#include "bench/analysis/compare.h"

#include <stdlib.h>
#include <string.h>

#include "bench/analysis/boots.h"
#include "bench/analysis/summarise.h"
#include "bench/result/identity.h"

#define LEVEL 0.05

/* What one side has under one key. */
struct holding {
    const char *key;
    const struct row *first;
    struct strand *strands;
    size_t failures;
};

struct catalogue {
    LIST(struct holding *) holdings;
    struct index by_key;
};

static bool is_held(const struct member *member)
{
    return member->result->method.hold == FLAG_YES;
}

static const char *match_key(const struct member *member)
{
    struct row_key key = member->row->key;
    const char *kind = member->result->kind;
    /* Two runs that each held one mitigation are meant to be set against each other. */
    if (is_held(member))
        key.mitigation = NULL;
    /* Runs are often titled for their side. */
    if (member->row->variant.title && key.workload)
        key.workload = intern("%.*s", (int)strcspn(key.workload, " "), key.workload);
    /* These two share their sites' labels with our own VMM, whose exits they are not. */
    bool stands_apart = same_text(kind, "wrap") || same_text(kind, "standalone");
    return intern("%s\n%s", stands_apart ? kind : "", key_text(&key));
}

static void file_member(struct catalogue *catalogue, struct member member)
{
    const char *key = match_key(&member);
    struct holding **place = (struct holding **)index_slot(&catalogue->by_key, key);
    if (!*place) {
        *place = duplicate(&(struct holding){.key = key, .first = member.row}, sizeof(**place));
        PUSH(catalogue->holdings, *place);
    }
    if (member.row->status == ROW_FAILED)
        (*place)->failures++;
    if (member.row->status != ROW_OK)
        return;
    const char *variant = intern("%s\n%s", member.row->key.mitigation, variant_text(member.row));
    struct strand **strand = &(*place)->strands;
    while (*strand && (*strand)->variant != variant)
        strand = &(*strand)->next;
    if (!*strand)
        *strand = duplicate(&(struct strand){.variant = variant}, sizeof(**strand));
    PUSH((*strand)->members, member);
}

static struct catalogue catalogue_of(const struct side *side)
{
    struct catalogue catalogue = {0};
    EACH(result, side->results) {
        EACH(row, result->rows) {
            file_member(&catalogue, (struct member){result, row});
        }
    }
    return catalogue;
}

static void catalogue_free(struct catalogue *catalogue)
{
    EACH(holding, catalogue->holdings) {
        while (holding->strands) {
            struct strand *strand = holding->strands;
            holding->strands = strand->next;
            free(strand->members.items);
            free(strand);
        }
        free(holding);
    }
    free(catalogue->holdings.items);
    index_free(&catalogue->by_key);
}

static void say_if_differs(struct change_row *row, const char *what, const char *old,
                           const char *new)
{
    if (!same_text(old, new))
        PUSH(row->differences,
             intern("%s: %s -> %s", what, or_else(old, "none"), or_else(new, "none")));
}

static const char *code_name(const struct row *row)
{
    return intern("%.0f bytes (SHA-256 %.8s)", row->code.size, row->code.sha256);
}

static void describe_differences(struct change_row *row, const struct row *old,
                                 const struct row *new)
{
    const struct row_variant *a = &old->variant, *b = &new->variant;
    say_if_differs(row, "held", old->key.mitigation, new->key.mitigation);
    say_if_differs(row, "route", a->route, b->route);
    say_if_differs(row, "auto stands for", a->stands_for, b->stands_for);
    say_if_differs(row, "title", a->title, b->title);
    if (a->options && b->options)
        say_if_differs(row, "options", a->options, b->options);
    /* Another mitigation's code differs as a matter of course. */
    if (!row->differences.count && old->code.sha256 && new->code.sha256)
        say_if_differs(row, "code", code_name(old), code_name(new));
    say_if_differs(row, "effect", a->unverified ? "unverified" : "verified",
                   b->unverified ? "unverified" : "verified");
    say_if_differs(row, "kernel's barrier", old->on_top_of, new->on_top_of);
    if (same_text(old->on_top_of, new->on_top_of))
        row->on_top_of = new->on_top_of;
    row->unverified = a->unverified || b->unverified;
    row->note = old->note;
    if (!same_text(old->note, new->note))
        row->note = intern("old: %s; new: %s", or_else(old->note, "no note"),
                           or_else(new->note, "no note"));
}

struct match {
    struct strand *old, *new;
    bool newly_fails;
};

struct column {
    struct result *result;
    const char *label;
    LIST(struct match) matches;
};

static void add_match(struct column *column, struct match match)
{
    const struct row *old = match.old->members.items[0].row, *new = match.new->members.items[0].row;
    if (row_main_metric(old) != row_main_metric(new) || !same_text(old->unit, new->unit))
        return;
    match.old->matched = true;
    match.new->matched = true;
    PUSH(column->matches, match);
}

/* The one strand that is left, or NULL if there are none or several. */
static struct strand *only_unmatched(struct strand *strands)
{
    struct strand *found = NULL;
    for (; strands; strands = strands->next) {
        if (!strands->matched && found)
            return NULL;
        found = strands->matched ? found : strands;
    }
    return found;
}

/* Like goes with like. What then remains is compared only if there is no choice about it. */
static void match_strands(struct column *column, const struct holding *old,
                          const struct holding *new)
{
    bool newly_fails = new->failures && !old->failures;
    for (struct strand *a = old->strands; a; a = a->next)
        for (struct strand *b = new->strands; b; b = b->next)
            if (a->variant == b->variant)
                add_match(column, (struct match){a, b, newly_fails});
    struct match rest = {only_unmatched(old->strands), only_unmatched(new->strands), newly_fails};
    if (rest.old && rest.new)
        add_match(column, rest);
}

static const char *other_side_of(const struct holding *twin)
{
    if (!twin)
        return "absent";
    if (twin->strands)
        return "ran something else";
    return row_status_names[twin->failures ? ROW_FAILED : twin->first->status];
}

static void list_unmatched(const struct column *column, const struct catalogue *own,
                           struct catalogue *other, const char *name)
{
    struct comparison *comparison = column->result->body;
    EACH(holding, own->holdings) {
        for (const struct strand *strand = holding->strands; strand; strand = strand->next) {
            struct unmatched_row item = {strand->members.items[0].row->key, column->label, name,
                                         other_side_of(*index_slot(&other->by_key, holding->key))};
            if (!strand->matched)
                PUSH(comparison->unmatched, duplicate(&item, sizeof(item)));
        }
    }
}

static void put_to_test(struct family *family, struct change *change, bool higher_is_better)
{
    struct interval slowdown = change->shift;
    if (higher_is_better)
        slowdown.value = -slowdown.value;
    if (change->test_name)
        family_add(family, &change->test, slowdown);
}

static void add_row(const struct column *column, struct match match, struct family *family)
{
    struct comparison *comparison = column->result->body;
    const struct row *old = match.old->members.items[0].row, *new = match.new->members.items[0].row;
    struct change_row *row = schema_new(&change_row_schema);
    PUSH(comparison->rows, row);
    row->key = new->key;
    row->column = column->label;
    row->newly_fails = match.newly_fails;
    describe_differences(row, old, new);
    change_measure(row, match.old, match.new, column->matches.count);
    put_to_test(family, &row->main, row_main_metric(old) == RATE);
    put_to_test(family, &row->cost, false);
    if (row->old_boots < 2 || row->new_boots < 2)
        result_warn(column->result,
                    "With one %s on a side, boot-to-boot variation is unknown, and a change may "
                    "be only that. Give several files a side, from separate boots.",
                    LEAST(row->old_runs, row->new_runs) < 2 ? "run" : "boot");
}

static void add_column(struct result *result, const struct side *old_side,
                       const struct side *new_side)
{
    struct catalogue old = catalogue_of(old_side), new = catalogue_of(new_side);
    struct column column = {.result = result, .label = new_side->label};
    struct family family = {0};
    EACH(holding, old.holdings) {
        const struct holding *twin = *index_slot(&new.by_key, holding->key);
        if (twin)
            match_strands(&column, holding, twin);
    }
    EACH(match, column.matches) {
        add_row(&column, match, &family);
    }
    family_judge(&family, LEVEL);
    list_unmatched(&column, &old, &new, "old");
    list_unmatched(&column, &new, &old, "new");
    free(column.matches.items);
    catalogue_free(&old);
    catalogue_free(&new);
}

static void drop_repeats(struct side *side, struct index *on_any_side, struct result *into)
{
    struct index seen = {0};
    size_t kept = 0;
    EACH(result, side->results) {
        if (!run_is_new(&seen, result, into)) {
            result_free(result);
            continue;
        }
        if (index_repeats(on_any_side, run_identity(result)))
            result_warn(into, "The same run stands on more than one side, which hides any change.");
        result_inherit(into, result);
        side->results.items[kept++] = result;
    }
    side->results.count = kept;
    index_free(&seen);
}

struct result *compare_sides(struct side *sides, size_t count)
{
    struct result *result = result_new("compare");
    struct comparison *comparison = result_add_body(result, &comparison_schema);
    struct index on_any_side = {0};
    for (size_t i = 0; i < count; i++) {
        PUSH(comparison->labels, sides[i].label);
        drop_repeats(&sides[i], &on_any_side, result);
    }
    index_free(&on_any_side);
    for (size_t i = 1; i < count; i++)
        add_column(result, &sides[0], &sides[i]);
    compare_hosts(result, sides, count);
    return result;
}
