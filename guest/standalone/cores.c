/* Starts one further core. The first waits meanwhile, so only one runs our code at a time. */
#include "guest/standalone/cores.h"
#include "guest/standalone/machine.h"
#include "guest/standalone/summary.h"

enum {
    MAX_CORES = 256,
    TABLE_HEADER = 36,
    MADT_ENTRIES = 44,
    LOCAL_APIC = 0,
    LOCAL_X2APIC = 9,
    ENABLED = 1
};
enum { MOST_STARTS = IO_MAX_VCPUS - 1 }; /* boot/entry.asm has a stack for each */

static volatile enum { ASLEEP, AWAKE, DECLINED, FINISHED } progress;
static void (*core_job)(void);
static const char *first_type;

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;

    __builtin_memcpy(&word, bytes, sizeof(word));
    return word;
}

/* ACPI's table of interrupt controllers, if it lies in the 4 GiB that we map. */
static const uint8_t *find_madt(const uint8_t *pointer)
{
    bool is_wide = pointer[15] >= 2 && word_at(pointer + 24) && !word_at(pointer + 28);
    const uint8_t *list = (const uint8_t *)(uintptr_t)word_at(pointer + (is_wide ? 24 : 16));

    for (uint32_t at = TABLE_HEADER; list && at < word_at(list + 4); at += is_wide ? 8 : 4) {
        const uint8_t *table = (const uint8_t *)(uintptr_t)word_at(list + at);
        if (!(is_wide && word_at(list + at + 4)) && after_prefix((const char *)table, "APIC"))
            return table;
    }
    return NULL;
}

static uint32_t list_cores(const struct boot_info *boot, uint32_t *ids)
{
    const uint8_t *madt = boot->acpi ? find_madt(boot->acpi) : NULL;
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

static void core_main(uint32_t number)
{
    struct cpu own;

    (void)number;
    cpu_describe(&own, cpuid_native, NULL);
    progress = options.also == UINT64_MAX && is_named(own.core_type, first_type) ? DECLINED : AWAKE;
    if (progress == AWAKE) {
        core_job();
        progress = FINISHED;
    }
    halt();
}

static void wait_while_asleep(uint64_t milliseconds)
{
    /* If the TSC's rate is unknown, it is below this. */
    uint64_t hz = machine.tsc_hz ? machine.tsc_hz : 5000000000,
             end = fenced_tsc() + hz / 1000 * milliseconds;

    while (progress == ASLEEP && fenced_tsc() < end)
        __asm__ volatile("pause");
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
    while (progress == AWAKE)
        __asm__ volatile("pause");
    return progress == FINISHED;
}

void run_on_another_core(const struct boot_info *boot, void (*job)(void))
{
    uint32_t ids[MAX_CORES], own = apic_own_id(), starts = 0;

    if (options.also == UINT64_MAX && !(cpu.features & FEATURE_HYBRID))
        return;
    core_job = job;
    first_type = cpu.core_type;
    uint32_t count = list_cores(boot, ids);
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
