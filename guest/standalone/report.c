/* A table for whoever is watching, and records for `vmm report` (docs/bare-metal.md). */
#include "guest/standalone/standalone.h"

static const char *backend(const struct session *session)
{
    return session->emulated                   ? "emulated"
           : cpu.features & FEATURE_HYPERVISOR ? "guest"
                                               : "bare-metal";
}

void report_header(const struct session *session)
{
    print("\nexitbench: cost of each sequence with no VMM, in TSC cycles\n");
    print("%s, microcode 0x%lx %s\n", session->model, session->microcode, cpu.core_type);
    print("%s, TSC %lu MHz, %lu launches, seed %lu\n", backend(session), session->tsc_hz / 1000000,
          session->launches, session->seed);
    if (session->emulated)
        print("FUNCTIONAL ONLY: the CPU is emulated, so these are not real costs.\n");
}

static void print_hundredths(int64_t value)
{
    char text[24];
    uint64_t tenths = ((uint64_t)(value < 0 ? -value : value) + 5) / 10;
    format_into(text, sizeof(text), "%s%lu.%lu", value < 0 ? "-" : "+", tenths / 10, tenths % 10);
    print(" %10s", text);
}

void report_table(const struct session *session)
{
    print("\n%-17s %10s %10s %10s\n", "mitigation", "cost", "lowest", "highest");
    for (const struct row *row = session->rows + 1; row < session->rows + session->count; row++) {
        int64_t costs[MAX_LAUNCHES];
        print("%-17s", row->sequence->name);
        if (row->reason[0]) {
            print(" unavailable: %s\n", row->reason);
            continue;
        }
        __builtin_memcpy(costs, row->cost, sizeof(costs));
        print_hundredths(
            trimmed_average(costs, (uint32_t)session->launches, (uint32_t)session->launches / 5));
        print_hundredths(costs[0]);
        print_hundredths(costs[session->launches - 1]);
        print("%s%s\n", row->unverified ? "  UNVERIFIED" : "",
              row->sequence->idle_unless & ~cpu.features ? "  not a mitigation here" : "");
    }
    print("\nDone. For 95 percent intervals, give the serial log to `exitbench report`.\n");
}

static void log_row(const struct session *session, const struct row *row)
{
    log_record("row %s", row->sequence->name);
    if (row->checked)
        log_record("effect %lu %lu %lu %s", (uint64_t)row->effect.negative,
                   (uint64_t)row->effect.treated, (uint64_t)row->effect.positive,
                   effect_name(row->verdict));
    if (row->reason[0]) {
        log_record("unavailable %s", row->reason);
        return;
    }
    if (row->unverified)
        log_record("unverified");
    if (row->sequence->idle_unless & ~cpu.features)
        log_record("idle");
    for (uint64_t i = 0; i < session->launches; i++)
        log_record("launch %ld %ld %ld", row->cycles[i], row->cost[i], row->direct[i]);
    log_record("counts %lu %lu %lu", row->counts.planned, row->counts.iterations, row->counts.runs);
}

void report_records(const struct session *session)
{
    log_record("begin %lu %lu %lu", session->seed, session->launches, session->rounds);
    log_record("text backend %s", backend(session));
    log_record("text cpu %s", session->model);
    log_record("text microcode 0x%lx", session->microcode);
    log_record("text spec_ctrl 0x%lx", context.spec_ctrl);
    if (cpu.core_type[0])
        log_record("text core_type %s", cpu.core_type);
    log_record("number family %lu", (uint64_t)cpu.family);
    log_record("number model %lu", (uint64_t)cpu.model);
    log_record("number stepping %lu", (uint64_t)cpu.stepping);
    log_record("number tsc_hz %lu", session->tsc_hz);
    log_record("number tsc_step %lu", (uint64_t)session->tsc_step);
    for (uint32_t i = 0; i < session->count; i++)
        log_row(session, &session->rows[i]);
    log_record("end");
}
