/* The core that the boot image runs on. */
#pragma once

#include "guest/guest.h"

struct boot_machine {
    bool emulated;
    char model[49];
    uint64_t microcode, tsc_hz, core_hz, capabilities, spec_ctrl;
    uint32_t tsc_step, apic_id;
    const char *lfence;
    bool counts_smis, at_base_clock;
};

extern struct boot_machine machine;

/* Describes the core that it runs on, and prepares it. */
void machine_describe(void);
/* The real-time clock as the decimal number YYMMDDhhmmss, which is nonsense if there is none. */
uint64_t wall_clock(void);
/* System management interrupts so far, where the CPU counts them. */
uint64_t smi_count(void);
