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

/* A table of the rows that have figures, with the others named in a line below. Takes title. */
struct table *add_table_of_ok(struct document *document, json_t *title,
                              const struct column *columns, const json_t *rows);
/* The table of one exit's costs, and after it those of its core states, counters and baseline. */
void add_cost_tables(struct document *document, const char *title, const struct column *columns,
                     const json_t *group);
/* Copies of the rows as people see them: none has no cost, and an unverified name has a star. */
json_t *cost_rows(const json_t *rows);

/* Copies of the rows with a "name" that tells each from the others in a table of mixed ones. */
json_t *named_rows(const json_t *rows);

/* Whether the row was measured in a plain process. */
bool is_without_vm(const json_t *row);
/* Adds to what is said beside a row. */
void annotate(json_t *row, const char *text);
/* Says beside a row that it was measured on top of the kernel's barrier, if it was. */
void annotate_kernel_barrier(json_t *row);
/* The costs without that barrier, if any of these rows has them. */
void add_table_without_barrier(struct document *document, const json_t *rows);
/* A table of the rows that fill the second column, if there are any. Takes title. */
void add_side_table(struct document *document, const json_t *rows, const struct column *wanted,
                    json_t *title);

/* The comparison with --baseline, if these rows have one. */
void add_versus_table(struct document *document, const json_t *rows);

/* What the intervals rest on and what ran, then each row's remarks. */
void add_cost_notes(struct document *document);
void note_rows_without_vm(struct document *document);
