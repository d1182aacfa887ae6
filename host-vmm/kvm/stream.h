/* Host-timed blocks: the guest exits without pause while the hot loop times each round trip. */
#pragma once

#include "host-vmm/kvm/machine.h"

/* The arguments of the loops in loop.asm. */
struct hot_block {
    struct exit_shape shape;
    const uint32_t *exit_reason;
    struct stamp *stamps;
    struct sequence_context *context;
    uint64_t *runs;
    int32_t vcpu;
    int32_t result; /* of the last KVM_RUN */
};

struct stream {
    struct machine *machine;
    const struct abi_exit *exit;
    uint8_t *loops;
    struct hot_block block;
};

/* loops is a writable, executable page within 2 GiB of every sequence that will be called. */
int stream_begin(struct stream *stream, struct machine *machine, const struct abi_exit *exit,
                 uint8_t *loops, uint64_t *runs, struct error *error);

/* Runs BLOCK_EXITS exits with the arm after each. */
int stream_block(struct stream *stream, struct arm arm, bool direct, struct stamp *stamps,
                 struct error *error);

/* Stops the guest. Fails unless it stands at the end of a block, as the host's count says. */
int stream_end(struct stream *stream, struct error *error);
