/* Copies the hot loop beside the sequences, and points it at one of them for each block. */
#include "host-vmm/sites/hot_loop.h"

typedef uint32_t (*loop_function)(struct hot_block *block);

/* A user's sequence and a signal handler may need the stack too. */
enum { STACK_SIZE = 1 << 20, STACK_ALIGNMENT = 16, WORD = 8 };

void hot_loop_place(struct hot_loop *loop, struct code_area *area, uint64_t *random)
{
    struct hot_addresses *at = &loop->at;

    /* Any byte: on Zen 3 a plain system call has a slow mode at some offsets in a cache line. */
    at->code = code_area_draw(area, loop->code->size, 1, random);
    at->stack = code_area_draw(area, STACK_SIZE, STACK_ALIGNMENT, random);
    at->block = code_area_draw(area, sizeof(*at->block), WORD, random);
    at->stamps = code_area_draw(area, BLOCK_EXITS * sizeof(*at->stamps), WORD, random);
    at->route = code_area_draw(area, sizeof(*at->route), WORD, random);
    at->counter = code_area_draw(area, sizeof(*at->counter), WORD, random);
    memcpy(at->code, loop->code->bytes, loop->code->size);
}

/* A mitigation and its control get the same addresses, so that their luck cancels. */
static void fill_in(struct hot_loop *loop, const struct code_area *area, const struct hot_run *run)
{
    const struct hot_addresses *at = &loop->at;

    route_copy(at->route, &area->routes[run->action]);
    memset(at->stamps, 0, BLOCK_EXITS * sizeof(*at->stamps));
    *at->counter = 0;
    *at->block = loop->block;
    at->block->count = run->count;
    at->block->stamps = at->stamps;
    at->block->context = &at->route->context;
    at->block->runs = at->counter - run->action;
    at->block->stack = at->stack + STACK_SIZE;
}

void hot_loop_run(struct hot_loop *loop, const struct code_area *area, struct hot_run *run)
{
    const struct hot_addresses *at = &loop->at;
    uint8_t *action = (uint8_t *)(uintptr_t)area->callables[run->action].run;
    uint8_t *entry = at->code + loop->code->loops[run->direct].entry;

    /* Every action runs from the same loop: only the target of its call differs. */
    arena_link(at->code + loop->code->loops[run->direct].call_end, action);
    fill_in(loop, area, run);
    loop->began = (uint32_t)fenced_tsc();
    run->events = ((loop_function)(uintptr_t)entry)(at->block);
    arena_unlink(action);

    loop->block = *at->block;
    run->runs = *at->counter - at->route->refusals;
    memcpy(run->stamps, at->stamps, run->count * sizeof(*run->stamps));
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
