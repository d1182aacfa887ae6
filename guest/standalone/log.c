/* The records that bench/import/serial.c reads (docs/bare-metal.md). Each core has its own. */
#include "guest/hypervisor/hypervisor.h"
#include "guest/standalone/standalone.h"
#include "lib/method/version.h"

static bool is_logging;

void log_warning(const char *text)
{
    if (is_logging)
        log_record("warning %s", text);
}

uint64_t boot_id(void)
{
    static uint64_t id;

    if (!id)
        id = fenced_tsc() ^ wall_clock() << 20;
    return id;
}

void log_begin(void)
{
    const char *backend = cpu.features & FEATURE_HYPERVISOR ? "guest" : "bare-metal";

    print_serial("\n");
    is_logging = true;
    log_record("begin %lu %lu %lu", options.seed, options.launches, options.rounds);
    log_record("text backend %s", machine.emulated ? "emulated" : backend);
    log_record("boot %lx", boot_id());
    log_record("version " EXITBENCH_VERSION);
    log_record("time %lu", wall_clock());
    log_record("text cpu %s", machine.model);
    log_record("text microcode 0x%lx", machine.firmware.microcode);
    log_record("text spec_ctrl 0x%lx", machine.spec_ctrl | machine.baseline.spec_ctrl);
    log_record("text lfence %s", machine.lfence);
    if (cpu.core_type[0])
        log_record("text core_type %s", cpu.core_type);
    log_record("number cpu_number %lu", (uint64_t)machine.apic_id);
    log_record("number family %lu", (uint64_t)cpu.family);
    log_record("number model %lu", (uint64_t)cpu.model);
    log_record("number stepping %lu", (uint64_t)cpu.stepping);
    log_record("number tsc_hz %lu", machine.tsc_hz);
    log_record("number tsc_step %lu", (uint64_t)machine.tsc_step);
    if (machine.core_hz)
        log_record("number core_hz %lu", machine.core_hz);
}

void log_hypervisor(void)
{
    log_record("root kind %s", hypervisor_name());
    for (const struct hypervisor_control *control = controls; control->name; control++)
        log_record("root %s 0x%lx", control->name, control->value);
}

static void log_description(const struct boot_row *row)
{
    if (row->unverified)
        log_record("unverified");
    if (row->is_inline)
        log_record("inline");
    if (row->idle)
        log_record("idle");
    if (row->note)
        log_record("note %s", row->note);
    if (row->stands_for)
        log_record("auto %s", row->stands_for);
    if (row->control)
        log_record("control %s", row->control);
    if (row->sha256)
        log_record("code %lu %lu %lu %s", (uint64_t)row->code.size, (uint64_t)row->code.entry,
                   (uint64_t)row->code.alignment, row->sha256);
    for (uint32_t i = 0; i < row->profile.omitted_count; i++)
        log_record("omitted %s", row->profile.omitted[i]);
}

static void log_further_pairs(const struct boot_row *row)
{
    const struct pair_figures *own = row->own;
    int64_t savings[MAX_LAUNCHES];
    uint32_t count = row->weighs_toggle ? toggle_savings(row, savings) : 0;

    for (uint32_t i = 0; i < count; i++)
        log_record("saving %ld", savings[i]);
    for (uint32_t step = 0; step < row->profile.count; step++) {
        log_record("step %s", row->profile.steps[step]->name);
        for (uint32_t i = 0; i < own[1 + step].launches; i++)
            log_record("part %ld", own[1 + step].cost[i]);
    }
}

static void log_row(const struct boot_table *table, const struct boot_row *row)
{
    const struct pair_figures *own = row->own;
    const struct treatment *treatment = &table->treatments[own->pair.treatment];

    log_record("row %s", row->name);
    if (row->check.verdict)
        log_record("effect %lu %lu %lu %s", (uint64_t)row->check.effect.negative,
                   (uint64_t)row->check.effect.treated, (uint64_t)row->check.effect.positive,
                   effect_names[row->check.verdict]);
    if (row->reason[0]) {
        log_record("%s %s", row_trouble(row), row->reason);
        return;
    }
    log_description(row);
    for (uint32_t i = 0; i < own->launches; i++)
        log_record("launch %ld %ld %ld", own->cycles[i], own->cost[i], own->direct[i]);
    log_further_pairs(row);
    log_record("counts %lu %lu %lu", treatment->counts.planned, treatment->counts.iterations,
               treatment->counts.runs);
    if (table->is_host)
        log_record("exits %lu %lu %lu", treatment->exits, treatment->counts.dropped,
                   treatment->writes);
}

void log_table(const struct boot_table *table)
{
    log_record("at %s %s", site_find(table->is_host ? "host" : "native")->label, table->exit->name);
    for (uint32_t i = 0; i < options.launches && table->clocks[i]; i++)
        log_record("clock %ld", table->clocks[i]);
    for (uint32_t i = 0; i < table->row_count; i++)
        log_row(table, &table->rows[i]);
}

void log_end(int restored)
{
    if (restored >= 0)
        log_record("root restored_msrs %lu", (uint64_t)restored);
    log_record("end");
    is_logging = false;
}
