/* What a default Linux kernel does about speculation around a VM exit that stays in the kernel. */
#pragma once

#include "lib/method/cpu.h"

/* Settings outside SPEC_CTRL that are left on. */
enum { MODE_AUTO_IBRS = 1 << 0, MODE_SPEC_REDUCE = 1 << 1 };

/* Either of its two sequences may be NULL, and so may both, for a bit that is left on. */
struct step {
    const char *name;
    const char *before_entry, *after_exit;
    uint32_t spec_ctrl, modes;
};

enum { MAX_STEPS = 12, MAX_OMITTED = 8 };

struct profile {
    uint32_t count, omitted_count;
    const struct step *steps[MAX_STEPS]; /* in the order in which they run */
    const char *omitted[MAX_OMITTED];    /* what Linux does there too, and we do not */
    const char *warning;
    bool verw_clears, verw_is_idle; /* whatever CPUID says: see cpu_correct_verw() */
};

/* What CPUID does not tell. */
struct firmware_state {
    uint64_t capabilities; /* ARCH_CAPABILITIES, or 0 */
    uint64_t microcode;    /* 0 if unknown, which counts as current */
    bool has_rmp;          /* memory is set aside for SEV-SNP */
};

/* A pure function. It takes SMT as on. */
struct profile profile_for(const struct cpu *cpu, struct firmware_state firmware);

/* SPEC_CTRL values that KVM must switch. The control has the host's on both sides. */
struct switched_bits {
    uint32_t host, guest;
};

struct switched_bits switched_bits_for(const struct cpu *cpu);
