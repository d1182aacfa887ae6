/* The core that the boot image runs on. */
#pragma once

#include "guest/guest.h"
#include "lib/method/profile.h"

struct boot_machine {
    bool emulated;
    char model[49];
    uint64_t tsc_hz, core_hz;
    uint64_t spec_ctrl; /* as the firmware left it */
    struct firmware_state firmware;
    struct step baseline; /* the bits that Linux leaves on, unless the options say otherwise */
    const char *profile_warning;
    uint32_t tsc_step, apic_id;
    const char *lfence;
    bool counts_smis, at_base_clock;
};

extern struct boot_machine machine;

/* Describes the core that it runs on, and prepares it. */
void machine_describe(void);
/* Sets SPEC_CTRL and the modes to the firmware's, with these bits on. False if the CPU refuses. */
bool machine_set_bits(uint32_t spec_ctrl, uint32_t modes);
/* TSC cycles for CLOCK_CYCLES of the core's, in hundredths. */
int64_t clock_reading(void);
/* The real-time clock as the decimal number YYMMDDhhmmss, which is nonsense if there is none. */
uint64_t wall_clock(void);
/* System management interrupts so far, where the CPU counts them. */
uint64_t smi_count(void);
