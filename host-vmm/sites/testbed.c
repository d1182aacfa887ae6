/* Hands each step of a launch to the exit's back end, and runs the hot loop for it. */
#include "host-vmm/sites/testbed.h"

#include <sys/mman.h>

#include "lib/method/random.h"

typedef uint32_t (*loop_function)(struct hot_block *block);

/* A user's sequence and a signal handler may need the stack too. */
enum { STACK_SIZE = 1 << 20, STACK_ALIGNMENT = 16, WORD = 8 };

/* Call it after each move of the area. */
static void hot_loop_place(struct hot_loop *loop, struct code_area *area, uint64_t *random)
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

static void hot_loop_run(struct hot_loop *loop, const struct code_area *area, struct hot_run *run)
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

int hot_loop_check(const struct hot_loop *loop, const struct machine *machine, uint64_t exits)
{
    if (loop->block.result < 0)
        return FAILED("KVM_RUN failed: %s", strerror(-loop->block.result));
    return exits == BLOCK_EXITS ? STATUS_OK : machine_surprise(machine);
}

/* Launches are forked, so the vCPU's page would otherwise have one address in a whole run. */
static void shift_mappings(struct testbed *testbed)
{
    enum { PAGE = 4096, MOST_PAGES = 4096 };
    size_t size = (size_t)(random_below(&testbed->random, MOST_PAGES) + 1) * PAGE;

    (void)!mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int testbed_open(struct testbed *testbed)
{
    const char *refusal = site_refuses(testbed->env->site, testbed->exit->needs & OFFERS_NO_GUEST);

    /* Not even the baseline can run at a site that is inside the guest. */
    if (refusal)
        return UNAVAILABLE("%s", refusal);
    TRY(cpu_pin(testbed->cpu));
    shift_mappings(testbed);
    return testbed->exit->backend->open(testbed);
}

int testbed_move(struct testbed *testbed)
{
    if (testbed->loop.code) {
        TRY(code_area_move(&testbed->area, testbed->treatments, testbed->treatment_count,
                           &testbed->random));
        hot_loop_place(&testbed->loop, &testbed->area, &testbed->random);
    }
    return testbed->exit->backend->move ? testbed->exit->backend->move(testbed) : STATUS_OK;
}

int testbed_block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                  struct counts *counts)
{
    *counts = (struct counts){.planned = BLOCK_EXITS};
    TRY(testbed->exit->backend->block(testbed, block_plan, stamps, counts));
    child_alive();
    return STATUS_OK;
}

int testbed_idle(struct testbed *testbed)
{
    return testbed->exit->backend->idle ? testbed->exit->backend->idle(testbed) : STATUS_OK;
}

int testbed_close(struct testbed *testbed)
{
    return testbed->exit->backend->close ? testbed->exit->backend->close(testbed) : STATUS_OK;
}

int testbed_open_loop(struct testbed *testbed, struct hot_loop loop)
{
    TRY(code_area_open(&testbed->area, testbed->treatments, testbed->treatment_count,
                       &testbed->env->host, loop.block.vcpu, &testbed->random));
    testbed->loop = loop;
    hot_loop_place(&testbed->loop, &testbed->area, &testbed->random);
    return STATUS_OK;
}

uint32_t testbed_run_loop(struct testbed *testbed, struct block_plan block_plan,
                          struct stamp *stamps, uint64_t *runs)
{
    struct hot_run lead = {.action = testbed->lead.action, .stamps = stamps};
    struct hot_run rest = {.action = block_plan.treatment, .direct = block_plan.direct};
    const struct code_area *area = &testbed->area;

    if (testbed->lead.is_set) {
        lead.count = BLOCK_WARM_UP;
        hot_loop_run(&testbed->loop, area, &lead);
        if (lead.events != lead.count)
            return lead.events;
        if (testbed->lead.leaves_stibp)
            route_restore(&area->routes[lead.action]);
    }
    rest.count = BLOCK_EXITS - lead.count;
    rest.stamps = stamps + lead.count;
    hot_loop_run(&testbed->loop, area, &rest);
    route_restore(&area->routes[lead.count ? lead.action : rest.action]);
    testbed->lead.runs += lead.runs;
    *runs = lead.runs + rest.runs;
    return lead.events + rest.events;
}

/* A run that also has real exits may have chosen that route, which needs a vCPU to call. */
static bool takes_kvm_route(const struct testbed *testbed)
{
    for (uint32_t treatment = 0; treatment < testbed->treatment_count; treatment++)
        if (testbed->in_play[treatment] && testbed->treatments[treatment].route.kind == ROUTE_KVM)
            return true;
    return false;
}

int testbed_open_process(struct testbed *testbed, struct hot_loop loop)
{
    struct machine machine = {.vcpu.fd = -1};

    if (takes_kvm_route(testbed))
        TRY(machine_open(&machine, &testbed->env->image, 0, NULL));
    loop.block.vcpu = machine.vcpu.fd;
    return testbed_open_loop(testbed, loop);
}

int testbed_process_block(struct testbed *testbed, struct block_plan block_plan,
                          struct stamp *stamps, struct counts *counts)
{
    counts->iterations = testbed_run_loop(testbed, block_plan, stamps, &counts->runs);
    if (counts->iterations != BLOCK_EXITS)
        return FAILED("a system call of the loop gave the unexpected answer %d",
                      testbed->loop.block.result);
    return STATUS_OK;
}
