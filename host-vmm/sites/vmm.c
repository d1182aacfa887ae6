/* The vmm site: in this process, right after KVM_RUN or a system call returns. */
#include <time.h>

#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/code_area.h"
#include "host-vmm/sites/driver.h"

/* A user's sequence may count its calls. A placement resets its data before so many. */
enum { MOST_CALLS = 1024 };
#define MOST_CPU_TIME (CLOCKS_PER_SEC / 50)

/* What a function must leave as it found it: the control bits, and an empty x87 stack. */
static uint64_t floating_point_state(void)
{
    enum { MXCSR_FLAGS = 0x3f };
    struct __attribute__((aligned(16))) {
        uint16_t control, status;
        uint8_t tags, unused[19];
        uint32_t mxcsr;
        uint8_t registers[484];
    } saved = {0};

    __asm__ volatile("fxsave %0" : "=m"(saved) : : "memory");
    return (uint64_t)(saved.mxcsr & ~(uint32_t)MXCSR_FLAGS) << 32 | (uint64_t)saved.tags << 16 |
           saved.control;
}

static int try_side(struct code_area *area, size_t side)
{
    const struct route *route = &area->routes[side];
    uint64_t before = floating_point_state();
    uint32_t answer =
        trial_call(area->callables[side].context, area->runs, area->callables[side].run);
    TRY(trial_check_registers(answer));
    if (floating_point_state() != before)
        return FAILED("it changes MXCSR, the x87 control word or the x87 stack, which a function "
                      "must preserve");
    if (!route->refusals)
        return STATUS_OK;
    return UNAVAILABLE("the kernel refuses it (%s)", route->answer < 0
                                                         ? strerror((int)-route->answer)
                                                         : "KVM does not take this MSR");
}

static int try_sides(struct code_area *area)
{
    clock_t end = area->routes[SIDE_ACTION].kind ? 0 : clock() + MOST_CPU_TIME;
    int output;

    TRY(memory_file(NULL, 0, &output));
    dup2(output, STDOUT_FILENO);
    for (size_t i = 0; i < TRIAL_CALLS || (i < MOST_CALLS && clock() < end); i++)
        for (size_t side = 0; side < SIDES; side++)
            TRY(try_side(area, side));
    if (lseek(output, 0, SEEK_END) > 0)
        return FAILED("it writes to standard output, which is the report's");
    return STATUS_OK;
}

static int try(struct trial *trial)
{
    const struct host *host = &trial->env->host;
    struct machine machine = {.vcpu.fd = -1};
    struct code_area area;
    uint64_t random = 1;
    if (trial->sides[SIDE_ACTION].route.kind == ROUTE_KVM)
        TRY(machine_open(&machine, &trial->env->image, 0, NULL));
    TRY(code_area_open(&area, trial->sides, SIDES, host, machine.vcpu.fd, &random));
    TRY(try_sides(&area));
    if (trial->probe)
        trial->effect = effect_measure(trial->probe, area.callables[SIDE_ACTION],
                                       area.callables[SIDE_CONTROL], area.runs);
    if (trial->sides[SIDE_ACTION].route.kind)
        effect_on_control(area.callables[SIDE_ACTION], area.callables[SIDE_CONTROL], area.runs,
                          trial->cold_calls);
    trial->runs = area.runs[SIDE_ACTION];
    return STATUS_OK;
}

SITE_DRIVER(vmm, .try = try, .is_option = true);
/* The same place in a VMM that is not ours, where bench/qemu/preload runs the blocks. */
SITE_DRIVER(preload, .try = try);
