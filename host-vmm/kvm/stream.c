/* Sets up the hot loop for each block. */
#include "host-vmm/kvm/stream.h"

#include <string.h>

/* loop.asm */
extern const uint8_t hot_trip[], hot_trip_call_end[], hot_direct[], hot_direct_call_end[],
    hot_end[];
typedef uint32_t (*hot_loop)(struct hot_block *block);

int stream_begin(struct stream *stream, struct machine *machine, const struct abi_exit *exit,
                 uint8_t *loops, uint64_t *runs, struct error *error)
{
    *stream = (struct stream){machine,
                              exit,
                              loops,
                              {.shape = exit_shape(machine->vcpu.run, exit),
                               .exit_reason = &machine->vcpu.run->exit_reason,
                               .vcpu = machine->vcpu.fd}};
    stream->block.runs = runs;
    memcpy(loops, hot_trip, (size_t)(hot_end - hot_trip));
    machine_post(machine, COMMAND_STREAM, exit);
    if (exit->kind != EXIT_KIND_CANCELLED)
        return STATUS_OK;
    if (!machine->vcpu.stat_at[STAT_SIGNAL_EXITS])
        return FAIL(error, STATUS_UNAVAILABLE, "its proof needs KVM's statistics (Linux 5.14)");
    return machine_cancel_entries(machine, true, error);
}

int stream_block(struct stream *stream, struct arm arm, bool direct, struct stamp *stamps,
                 struct error *error)
{
    /* Every mitigation runs from the same loop at the same address: only this target differs. */
    const uint8_t *start = direct ? hot_direct : hot_trip;
    const uint8_t *call_end = direct ? hot_direct_call_end : hot_trip_call_end;
    hot_loop loop = (hot_loop)(uintptr_t)(stream->loops + (start - hot_trip));
    branch_patch(stream->loops + (call_end - hot_trip), (const uint8_t *)(uintptr_t)arm.run);
    memset(stamps, 0, BLOCK_EXITS * sizeof(*stamps));
    stream->block.stamps = stamps;
    stream->block.context = arm.context;
    uint32_t exits = loop(&stream->block);
    stream->machine->user_exits += exits;
    if (stream->block.result < 0)
        return FAIL(error, STATUS_FAILED, "KVM_RUN failed: %s", strerror(-stream->block.result));
    return exits == BLOCK_EXITS ? STATUS_OK : machine_surprise(stream->machine, error);
}

int stream_end(struct stream *stream, struct error *error)
{
    uint64_t seen = stream->machine->user_exits;

    if (stream->exit->kind == EXIT_KIND_CANCELLED)
        return STATUS_OK;
    stream->machine->mailbox->stop = 1;
    TRY(machine_resume(stream->machine, stream->exit, error));
    if (stream->machine->user_exits != seen)
        return FAIL(
            error, STATUS_FAILED,
            "the counts disagree: the guest had %lu exits left when the host had seen them all",
            stream->machine->user_exits - seen);
    return STATUS_OK;
}
