/* The loop that the host times: an event, a timestamp and the mitigation, BLOCK_EXITS times. */
#pragma once

#include "host-vmm/kvm/machine.h"

/* The machine code for one kind of event, from hot_loop_code.asm. */
struct hot_code {
    const uint8_t *bytes;
    size_t size;
    struct {
        size_t entry, call_end;
    } loops[2]; /* the second also times the mitigation itself */
};

extern const struct hot_code hot_kvm_run, hot_getppid, hot_relay, hot_touch, hot_nothing;

/* That code's argument. A back end fills in the first part as far as its event needs it. */
struct hot_block {
    struct exit_shape shape;
    const uint32_t *exit_reason;
    int32_t vcpu;
    int32_t out, in; /* a relay writes a byte to the first, and reads one from the second */
    uint8_t *page;   /* the next one to touch */
    int32_t result;  /* 0, or the unexpected answer of the last system call */
    struct stamp *stamps;
    struct sequence_context *context;
    uint64_t *runs;
    uint8_t byte;
};

struct hot_loop {
    const struct hot_code *code;
    struct hot_block block;
    uint8_t *page;
    struct callable preludes[2]; /* those that are set run once, right before the next block */
    uint32_t began;              /* the low half of the TSC after them */
};

/* page is writable, executable, and within 2 GiB of every sequence that will be called. */
void hot_loop_place(struct hot_loop *loop, uint8_t *page, uint64_t *runs);

/* Returns how many events went as expected, which is BLOCK_EXITS unless one did not. */
uint32_t hot_loop_run(struct hot_loop *loop, struct callable callable, bool direct,
                      struct stamp *stamps);

/* A loop of KVM_RUN on the machine's vCPU, which expects exits of that shape. */
struct hot_loop hot_loop_on(const struct machine *machine, struct exit_shape shape);
/* Says why such a loop stopped, if it saw fewer exits than a block has. */
int hot_loop_check(const struct hot_loop *loop, const struct machine *machine, uint64_t exits,
                   struct error *error);
