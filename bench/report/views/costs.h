/* What the views of measured costs share. */
#pragma once

#include "bench/report/view.h"

#define COST_IDENTITY                                                                              \
    TEXT("exit", NULL), TEXT("mitigation", "mitigation"), TEXT("site", NULL), TEXT("status", NULL)
#define COST_FIGURES                                                                               \
    VALUE("cycles", "cycles"), SIGNED_INTERVAL("cost", "cost"), SIGNED_VALUE("percent", "%"),      \
        SIGNED_VALUE("cost_ns", "ns"), SIGNED_VALUE("direct", "direct"),                           \
        SIGNED_VALUE("induced", "induced")
#define COST_EVIDENCE                                                                              \
    NUMBER("counts.iterations", NULL), NUMBER("counts.user_exits", NULL),                          \
        NUMBER("counts.mitigation_runs", NULL), VALUE("versus", NULL),                             \
        TEXT("versus.verdict", NULL), TEXT("route", NULL), TEXT("unverified", NULL),               \
        TEXT("note", NULL), TEXT("reason", NULL)

#define COST_STATES                                                                                \
    CONTEXT, TEXT("state", NULL), NUMBER("states.alone.share", NULL),                              \
        VALUE("states.alone.cost", NULL), VALUE("states.shared.cost", NULL),                       \
        VALUE("states.all.cost", NULL), VALUE("cost_core", NULL), VALUE("control_cycles", NULL),   \
        NUMBER("detectable", NULL), COST_WITHOUT_BARRIER
#define COST_WITHOUT_BARRIER                                                                       \
    TEXT("on_top_of", NULL), VALUE("without_kernel_barrier.at_least", NULL),                       \
        VALUE("without_kernel_barrier.estimate", NULL), VALUE("route_cost", NULL)

extern const struct chart cost_chart;

/* The rows by exit or workload. */
struct groups rows_by_subject(const struct result *result);
/* What tells a row from the others in a table of mixed ones. */
const char *key_name(const struct row_key *key);
/* For qsort, of pointers to rows. The baseline comes first. */
int rows_cheapest_first(const void *a, const void *b);
const char *starred_name(const struct row *row, const char *name);
/* The row as people see it: none has no cost, and an unverified name has a star. */
json_t *add_cost_line(struct table *table, const struct row *row, const char *name);
/* The same with what must stay beside its figures. A row without any goes into the footer. */
json_t *add_main_line(struct table *table, struct row *row, const char *name);
/* What to say beside a row that was measured on top of the kernel's barrier; or NULL. */
const char *barrier_annotation(const char *mitigation, const char *on_top_of);

/* The table of one exit's costs, and after it those of their parts, counters and baseline. */
void add_cost_tables(struct document *document, const char *title, const struct column *columns,
                     const struct group *rows);
/* measure.c. The whole view of a measurement. */
void build_measurement(struct document *document, const struct result *result);
/* The sentence to quote, for the first exit that has costs in core cycles. */
void conclude_with_costs(struct document *document, const struct group *rows);
/* For a document that has no such sentence: which rows are slower than their controls. */
void conclude_with_verdicts(struct document *document);
/* Each of these adds a table only if a row has its figures. */
void add_side_table(struct document *document, const struct column *columns, const char *title,
                    const struct group *rows);
void add_table_without_barrier(struct document *document, const struct group *rows);
void add_versus_table(struct document *document, const struct group *rows);

/* Counts one more row, and says in the conclusion how all have fared so far. */
void conclude_gate(struct document *document, struct gate_record judged);

/* What the intervals rest on and what ran, then each row's remarks. */
void add_cost_notes(struct document *document);
/* Whether the row was measured in a plain process. */
bool is_in_process(const struct row_key *key);
/* Adds the row's exit to the list, if it was. */
void list_exit_without_vm(struct texts *exits, const struct row_key *key);
void note_exits_without_vm(struct document *document, const struct texts *exits);
