/* Interrupts to other CPUs, in whichever mode the local APIC is. */
#include "guest/platform/platform.h"

#define APIC ((volatile uint32_t *)0xfee00000)

enum { MSR_APIC_BASE = 0x1b, X2APIC_MODE = 1 << 10, X2APIC_MSRS = 0x800 };
enum { ID = 0x02, SPURIOUS = 0x0f, COMMAND = 0x30, DESTINATION = 0x31, ENABLED = 0x1ff };

/* boot/entry.asm */
extern const uint8_t trampoline[], trampoline_end[];
void (*secondary_job)(uint32_t number);
uint32_t start_page = 0x8000; /* for a loader that gives no map */

static bool is_x2apic(void)
{
    return msr_value(MSR_APIC_BASE) & X2APIC_MODE;
}

uint32_t apic_own_id(void)
{
    return is_x2apic() ? (uint32_t)msr_value(X2APIC_MSRS + ID) : APIC[4L * ID] >> 24;
}

void apic_send(uint32_t id, uint32_t command)
{
    /* A write to the x2APIC does not wait for earlier stores. */
    __asm__ volatile("mfence; lfence" : : : "memory");
    if (is_x2apic()) {
        try_wrmsr(X2APIC_MSRS + COMMAND, (uint64_t)id << 32 | command);
        return;
    }
    APIC[4L * SPURIOUS] = ENABLED;
    APIC[4L * DESTINATION] = id << 24;
    APIC[4L * COMMAND] = command;
}

uint32_t apic_prepare_start(void (*job)(uint32_t number))
{
    secondary_job = job;
    __builtin_memcpy((void *)(uintptr_t)start_page, trampoline,
                     (size_t)(trampoline_end - trampoline));
    return APIC_START_UP | start_page >> 12;
}
