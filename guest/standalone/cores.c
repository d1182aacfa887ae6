/* Starts one further core. The first waits meanwhile, so only one runs our code at a time. */
#include "guest/standalone/standalone.h"

enum {
    MAX_CORES = 4096,
    STUCK_SECONDS = 10,
    MADT_ENTRIES = 44,
    LOCAL_APIC = 0,
    LOCAL_X2APIC = 9,
    ENABLED = 1
};
enum { MOST_STARTS = IO_MAX_VCPUS - 1 }; /* boot/entry.asm has a stack for each */

static volatile enum { ASLEEP, AWAKE, DECLINED, FINISHED } progress;
static void (*core_job)(void);
static const char *first_type;
static uint32_t first_id;
bool shares_first_core;

/* The lowest bits of an APIC id are those of the thread. */
static bool shares_core(uint32_t a, uint32_t b)
{
    uint32_t shift = cpuid_native(NULL, 0, 0).eax >= 0xb ? cpuid_native(NULL, 0xb, 0).eax & 31 : 0;

    return a >> shift == b >> shift;
}

static uint32_t list_cores(uint32_t *ids)
{
    const uint8_t *madt = acpi_table("APIC", MADT_ENTRIES);
    uint32_t count = 0;

    for (uint32_t at = MADT_ENTRIES;
         madt && at < word_at(madt + 4) && madt[at + 1] && count < MAX_CORES; at += madt[at + 1]) {
        const uint8_t *entry = madt + at;
        if (entry[0] == LOCAL_APIC && word_at(entry + 4) & ENABLED)
            ids[count++] = entry[3];
        else if (entry[0] == LOCAL_X2APIC && word_at(entry + 8) & ENABLED)
            ids[count++] = word_at(entry + 4);
    }
    return count;
}

static void core_main(UNUSED uint32_t number)
{
    struct cpu own;

    cpu_describe(&own, cpuid_native, NULL);
    bool is_wanted = __builtin_strcmp(own.core_type, first_type) != 0 &&
                     __builtin_strcmp(own.core_type, LOW_POWER_CORE) != 0;
    progress = options.also == UINT64_MAX && !is_wanted ? DECLINED : AWAKE;
    if (progress == AWAKE) {
        shares_first_core = shares_core(first_id, apic_own_id());
        core_job();
        progress = FINISHED;
    }
    halt();
}

static uint64_t tsc_in(uint64_t milliseconds)
{
    /* If the TSC's rate is unknown, it is below this. */
    return fenced_tsc() + (machine.tsc_hz ? machine.tsc_hz : 5000000000) / 1000 * milliseconds;
}

static void wait_while_asleep(uint64_t milliseconds)
{
    for (uint64_t end = tsc_in(milliseconds); progress == ASLEEP && fenced_tsc() < end;)
        __asm__ volatile("pause");
}

/* A core that faults halts, so it is given up in the same way as one that spins. */
static void wait_while_at_work(uint32_t id)
{
    for (uint64_t seen = ~heartbeat; progress == AWAKE && heartbeat != seen;) {
        seen = heartbeat;
        for (uint64_t end = tsc_in(1000UL * STUCK_SECONDS);
             progress == AWAKE && fenced_tsc() < end;)
            __asm__ volatile("pause");
    }
    if (progress != AWAKE)
        return;
    apic_send(id, APIC_INIT);
    summary_warn("The second core stopped answering, and its MSRs stay changed until a reset.");
}

/* The order and the pauses are those of the SDM, volume 3, on multiple-processor start-up. */
static bool run_on(uint32_t id)
{
    uint32_t start_up = apic_prepare_start(core_main);

    progress = ASLEEP;
    apic_send(id, APIC_INIT);
    wait_while_asleep(10);
    for (int i = 0; i < 2 && progress == ASLEEP; i++) {
        apic_send(id, start_up);
        wait_while_asleep(i ? 1000 : 10);
    }
    wait_while_at_work(id);
    return progress == FINISHED || progress == AWAKE;
}

void run_on_another_core(void (*job)(void))
{
    static uint32_t ids[MAX_CORES];
    uint32_t own = first_id = apic_own_id(), starts = 0;

    if (options.also == UINT64_MAX && !(cpu.features & FEATURE_HYBRID))
        return;
    core_job = job;
    first_type = cpu.core_type;
    uint32_t count = start_page ? list_cores(ids) : 0;
    /* The types lie in runs, so one of the other type is at one end of the list. */
    for (uint32_t i = 0; i < count && starts < MOST_STARTS; i++) {
        uint32_t id = ids[i % 2 ? i / 2 : count - 1 - i / 2];
        if (id == own || (options.also != UINT64_MAX && id != options.also))
            continue;
        starts++;
        if (run_on(id))
            return;
    }
    summary_warn("No second core was measured: ACPI lists no such core, or it did not start.");
}
