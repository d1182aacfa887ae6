/* `isolation`: a map of CPUs against bits, for each direction. */
#include "bench/report/view.h"
#include "bench/verify/records/checks.h"

/* Neighbouring CPUs with the same findings share a line. */
static void add_map(struct document *document, const struct isolation *map,
                    enum direction direction, const char *title)
{
    static const char *const marks[ISOLATION_OUTCOMES] = {
        [ISOLATION_PASS] = "ok", [ISOLATION_LEAK] = "LEAK"};
    struct table *table = add_table(document, textf("%s: %s", direction_names[direction], title));
    SCOPED(groups) cpus = {0};
    const char *previous = NULL, *first = NULL;
    struct line *line = NULL;

    EACH(row, map->rows) {
        if (row->direction == direction)
            groups_add(&cpus, count_text(as_number(row->cpu)), row);
    }
    EACH(rows, cpus) {
        const char *findings = NULL;
        EACH_OF(struct bit_row, row, rows) {
            remark(&findings, "%s %s", or_else(row->bit, ""), or_else(marks[row->result], "-"));
        }
        if (findings == previous) {
            set_text(line, "CPU", textf("%s-%s", first, rows->name));
            continue;
        }
        previous = findings;
        first = rows->name;
        line = add_line(table, "CPU", first);
        EACH_OF(struct bit_row, row, rows) {
            set_text(line, or_else(row->bit, ""), or_else(marks[row->result], "-"));
        }
    }
}

static void build(struct document *document, const struct result *result)
{
    static const char *const outcomes[ISOLATION_OUTCOMES] = {
        [ISOLATION_PASS] = "No leak was found.",
        [ISOLATION_LEAK] = "SPEC_CTRL leaks on this host.",
        [ISOLATION_PARTIAL] = "No leak was found in what was checked, but not everything was."};
    const struct isolation *map = isolation_of(result);
    SCOPED(index) reasons = {0};
    const struct job_times *worst = NULL;

    document->conclusion =
        or_else(outcomes[map->outcome], "Cannot tell: nothing could be checked.");
    add_map(document, map, GUEST_TO_HOST, "the host's value after a guest ran with another");
    add_map(document, map, HOST_TO_GUEST, "the guest's value after exits, migration, another VM");
    EACH(row, map->rows) {
        if (row->reason && !index_repeats(&reasons, row->reason))
            ADD_NOTICE(document, "%s: %s.",
                       row->result == ISOLATION_LEAK ? "LEAK" : "Not checked (-)", row->reason);
    }
    EACH(job, map->host_job) {
        if (job->after / job->before > (worst ? worst->after / worst->before : 0))
            worst = job;
    }
    if (worst)
        ADD_NOTE(document,
                 "A fixed host job took at most %.2f times as long after the guests as before (CPU "
                 "%s: %.0f and %.0f cycles). Load changes this too, so it decides nothing.",
                 worst->after / worst->before, count_text(as_number(worst->cpu)), worst->before,
                 worst->after);
}

static void add_tests(struct test_points *points, const struct result *result)
{
    static const enum outcome outcomes[ISOLATION_OUTCOMES] = {
        [ISOLATION_PASS] = OUTCOME_PASS, [ISOLATION_LEAK] = OUTCOME_FAIL};

    EACH(row, isolation_of(result)->rows) {
        add_test(points,
                 textf("CPU %s %s %s", count_text(as_number(row->cpu)), or_else(row->bit, ""),
                       direction_names[row->direction]),
                 outcomes[row->result], row->reason);
    }
}

VIEW(isolation, &isolation_kind, "exitbench: SPEC_CTRL isolation between guest and host",
     "cpu bit direction result expected found reason", build, .add_tests = add_tests);
