/* Instruction sequences: position-independent functions that each side copies and calls. */
#pragma once

#include "lib/method/site.h"

/* A sequence finds this in RDI. */
struct sequence_context {
    uint64_t spec_ctrl;                 /* the value to write back */
    uint16_t selector;                  /* a writable data segment, for which VERW is fastest */
    uint64_t guest_spec_ctrl, opt_ctrl; /* for the steps of the host site */
    uint64_t writes;                    /* to SPEC_CTRL, as those steps count them */
};

enum sequence_flag {
    SEQUENCE_RING0 = 1 << 0,
    SEQUENCE_UNBALANCED = 1 << 1, /* CALLs without RETs, which a shadow stack forbids */
    SEQUENCE_BARE_METAL = 1 << 2, /* KVM gives guests no such MSR */
    SEQUENCE_GATED = 1 << 3,      /* may be accepted and do nothing, so its effect must show */
    SEQUENCE_STEP = 1 << 4,  /* a part of the host site's exit path, and no mitigation by itself */
    SEQUENCE_ENTRY = 1 << 5, /* Linux runs it before the entry, and not after the exit */
};

/* What a sequence with these flags needs its site to offer. */
static inline uint32_t sequence_needs(uint32_t flags)
{
    uint32_t ring0 = flags & SEQUENCE_RING0 ? OFFERS_RING0 : 0;
    return ring0 | (flags & SEQUENCE_BARE_METAL ? OFFERS_REAL_MSRS : 0);
}

/* What a mitigation is meant to make the CPU forget. */
enum probe { PROBE_NONE, PROBE_INDIRECT, PROBE_CACHE, PROBE_HISTORY, PROBE_RETURNS, PROBE_BUFFERS };

struct code {
    const uint8_t *bytes;
    uint32_t size, entry, alignment;
};

/*
 * Linux has its RSB sequences inline, and a RET of ours would meet their false prediction. So such
 * code ends in its only RET and two UD2s, which leave room for a JMP.
 */
#define INLINE_TAIL "\xc3\x0f\x0b\x0f\x0b"
enum { INLINE_TAIL_SIZE = sizeof(INLINE_TAIL) - 1 };

static inline bool code_is_inline(struct code code)
{
    bool matches = code.size >= INLINE_TAIL_SIZE;

    for (uint32_t i = 0; i < INLINE_TAIL_SIZE && matches; i++)
        matches = code.bytes[code.size - INLINE_TAIL_SIZE + i] == (uint8_t)INLINE_TAIL[i];
    return matches;
}

/* Emitted by END_SEQUENCE in asm/sequence.inc. */
struct sequence {
    const char *name, *summary;
    const char *idle_note; /* what to say on a CPU that lacks idle_unless */
    struct code code;
    uint32_t needs, idle_unless; /* enum feature */
    uint32_t flags, probe;
    uint32_t outer_at, inner_at; /* a BHB loop's two 32-bit counts */
};

extern const struct sequence sequences_start[] __asm__("__start_sequences");
extern const struct sequence sequences_end[] __asm__("__stop_sequences");

#define FOR_EACH_SEQUENCE(s)                                                                       \
    for (const struct sequence *s = sequences_start; s < sequences_end; s++)

const struct sequence *sequence_find(const char *name);

/* A placed sequence, entered through its counter (arena.h). */
typedef void (*sequence_fn)(struct sequence_context *context, uint64_t *runs);

/* Calls a sequence. Returns 0, or the first of these that it changed: see trial_clobbered(). */
uint32_t trial_call(struct sequence_context *context, uint64_t *runs, sequence_fn sequence);
const char *trial_clobbered(uint32_t answer);

static inline uint16_t stack_selector(void)
{
    uint16_t selector;
    __asm__("mov %%ss, %0" : "=r"(selector));
    return selector;
}
