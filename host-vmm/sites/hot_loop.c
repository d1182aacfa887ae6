/* Copies the hot loop beside the sequences, and points it at one of them for each block. */
#include "host-vmm/sites/hot_loop.h"

#include <string.h>

#include "lib/method/cpu.h"

typedef uint32_t (*loop_function)(struct hot_block *block);

void hot_loop_place(struct hot_loop *loop, uint8_t *page, uint64_t *runs)
{
    loop->page = memcpy(page, loop->code->bytes, loop->code->size);
    loop->block.runs = runs;
}

uint32_t hot_loop_run(struct hot_loop *loop, struct callable callable, bool direct,
                      struct stamp *stamps)
{
    /* Every mitigation runs from the same loop at the same address: only this target differs. */
    uint8_t *call_end = loop->page + loop->code->loops[direct].call_end;
    loop_function run = (loop_function)(uintptr_t)(loop->page + loop->code->loops[direct].entry);

    arena_link(call_end, (uint8_t *)(uintptr_t)callable.run);
    memset(stamps, 0, BLOCK_EXITS * sizeof(*stamps));
    loop->block.stamps = stamps;
    loop->block.context = callable.context;
    for (struct callable *prelude = loop->preludes;
         prelude < loop->preludes + COUNT(loop->preludes); prelude++) {
        if (prelude->run)
            prelude->run(prelude->context, loop->block.runs);
        prelude->run = NULL;
    }
    loop->began = (uint32_t)fenced_tsc();
    uint32_t events = run(&loop->block);
    arena_unlink((uint8_t *)(uintptr_t)callable.run);
    return events;
}

struct hot_loop hot_loop_on(const struct machine *machine, struct exit_shape shape)
{
    struct hot_block block = {
        .shape = shape, .exit_reason = &machine->vcpu.run->exit_reason, .vcpu = machine->vcpu.fd};

    return (struct hot_loop){.code = &hot_kvm_run, .block = block};
}

int hot_loop_check(const struct hot_loop *loop, const struct machine *machine, uint64_t exits,
                   struct error *error)
{
    if (loop->block.result < 0)
        return FAIL(error, STATUS_FAILED, "KVM_RUN failed: %s", strerror(-loop->block.result));
    return exits == BLOCK_EXITS ? STATUS_OK : machine_surprise(machine, error);
}
