/* The loop that the host times: an event, a timestamp and the mitigation, BLOCK_EXITS times. */
#pragma once

#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/code_area.h"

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
    uint32_t count;  /* of events */
    struct stamp *stamps;
    struct sequence_context *context;
    uint64_t *runs;
    uint8_t *stack, *callers_stack;
    uint8_t byte;
};

/*
 * Where these lie, and how far from each other, moves a round trip by tens of cycles. So the loop
 * touches no memory that the compiler placed, and each placement draws all of them afresh.
 */
struct hot_addresses {
    uint8_t *code, *stack;
    struct hot_block *block;
    struct stamp *stamps;
    struct route *route;
    uint64_t *counter;
};

struct hot_loop {
    const struct hot_code *code;
    struct hot_block block;
    struct hot_addresses at;
    uint32_t began; /* the low half of the TSC before the last run's first event */
};

/* A stretch of events under one of the area's actions. */
struct hot_run {
    uint32_t action, count;
    bool direct;
    struct stamp *stamps;
    /* Out: */
    uint32_t events; /* that went as expected */
    uint64_t runs;   /* of the action, without those that the kernel refused */
};

/* A loop of KVM_RUN on the machine's vCPU, which expects exits of that shape. */
struct hot_loop hot_loop_on(const struct machine *machine, struct exit_shape shape);
/* Says why such a loop stopped, if it saw fewer exits than a block has. */
int hot_loop_check(const struct hot_loop *loop, const struct machine *machine, uint64_t exits);
