/* The fields of a result of `explain`. */
#include "bench/explain/records/records.h"

static name_list share_basis_names = {"", "measured", "counted", "unpriced", NULL};

SCHEMA(program_counts_schema, struct program_counts, FIELD(NUMBER, seconds),
       FIELD(NUMBER, cpu_seconds), FIELD_AS("events.syscall", INTEGER, events[EVENT_SYSCALL], ""),
       FIELD_AS("events.page-fault", INTEGER, events[EVENT_FAULT], ""),
       FIELD_AS("events.context-switch", INTEGER, events[EVENT_SWITCH], ""),
       FIELD_AS("events.interrupt", INTEGER, events[EVENT_INTERRUPT], ""),
       FIELD_AS("events.vm-exit", INTEGER, events[EVENT_VM_EXIT], ""),
       FIELD_AS("events.userspace-exit", INTEGER, events[EVENT_USER_EXIT], ""),
       FIELD(TEXTS, at_least), FIELD(TEXTS, approximate), FIELD(NUMBER, system_seconds),
       FIELD(NUMBER, counting_seconds), FIELD(TEXT, command_digest));

SCHEMA(priced_step_schema, struct priced_step, FIELD(TEXT, host), FIELD(TEXT, vulnerability),
       FIELD(TEXT, flaw), FIELD(TEXT, step), FIELD(TEXT, when), FIELD(TEXT, mitigation),
       FIELD_ALWAYS("paid_on", TEXTS, paid_on, ""), FIELD_OF(CHOICE, status, row_status_names),
       FIELD(TEXT, reason), FIELD(TEXT, same_as), FIELD(FIGURE, cost), FIELD(FIGURE, cost_ns),
       FIELD(TEXTS, core_types), FIELD(TEXT, boot_option), FIELD(TEXT, prevents),
       FIELD_OF(CHOICE, basis, share_basis_names), FIELD(FIGURE, share),
       FIELD(NUMBER, share_at_most), FIELD(FLAG, in_use), FIELD(FIGURE, cores_per_100k),
       FIELDS_OF(usage, usage_schema));

SCHEMA(explanation_schema, struct explanation, FIELD(TEXT, conclusion),
       FIELD_ALWAYS("results", LIST, rows, priced_step_schema), FIELD(TEXTS, remarks),
       FIELD(TEXTS, notes), FIELD(FIGURE, ceiling), FIELD(NUMBER, ceiling_cores),
       FIELD(TEXTS, leaves_out), FIELD_ALWAYS("vulnerable", TEXTS, vulnerable, ""),
       FIELD_OF(GROUP, workload, program_counts_schema), FIELD(NUMBER, system_call_ns),
       FIELD(NUMBER, unattributed_ns), FIELD_OF(GROUP, summary, fleet_summary_schema));

static bool was_repeated(const struct result *result)
{
    EACH(row, explanation_of(result)->rows) {
        if (row->basis == SHARE_MEASURED)
            return true;
    }
    return false;
}

KIND(explain_kind, "explain", KIND_HAS_OWN_ROWS, &explanation_schema, .is_only_copy = was_repeated);
