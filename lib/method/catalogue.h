/* From a built-in name to code and its control, for the host and the boot image alike. */
#pragma once

#include "lib/method/names.h"

/* A sequence, and the one whose time is subtracted from it. */
struct pairing {
    struct sequence own, control;
};

/* none, or none-inline for code that runs inline. */
const struct sequence *control_for(struct code code);
struct pairing pairing_of(const struct sequence *sequence);

/*
 * For a valid name with counts in it, of which a range gives its first. bhb:OxI is bhb-long with
 * other counts. delay:N is a chain of adds between fences, which is N longer than in its control.
 * The code is written to room, which has pairing_room() bytes.
 */
struct pairing pairing_with_counts(const struct name *name, uint8_t *room);
uint32_t pairing_room(const struct name *name);

/* What auto stands for, as the VMSCAPE series chooses; NULL if it would pick nothing. */
const char *name_of_auto(uint32_t features);
#define NO_AUTO "the CPU has neither BHI_CTRL nor IBPB, so the VMSCAPE series would pick nothing"

/*
 * CPUID alone does not say whether VERW clears anything, so this corrects FEATURE_VERW_CLEARS. The
 * host learns the two facts from Linux, and the boot image from the MSRs.
 */
void cpu_correct_verw(struct cpu *cpu, bool is_patched_for_tsa, bool has_no_buffer_flaw);
/* Whether the sequence runs on that CPU and is not promised to protect anything. */
bool sequence_is_idle(const struct sequence *sequence, const struct cpu *cpu);
