/* Carries out mailbox commands, for the host or for the guest's own standalone mode. */
#include "guest/guest.h"

static sequence_fn placed(uint32_t entry)
{
    return (sequence_fn)(uintptr_t)(arena + entry);
}

/* The second vCPU of the exits that need one. It runs one loop until the VM ends. */
static const struct abi_exit *partner;
static volatile bool is_ready;

static void run_at(uint32_t address)
{
    if (address)
        ((void (*)(void))(uintptr_t)address)();
}

static void peer_main(UNUSED uint32_t number)
{
    traps_load();
    run_at(partner->prepare);
    is_ready = true;
    run_at(partner->peer);
}

/* Starts the second vCPU on the exit's other half, and waits until it is there. */
static void peer_start(const struct abi_exit *exit)
{
    uint32_t start_up = apic_prepare_start(peer_main);

    partner = exit;
    apic_send(ABI_PEER_ID, APIC_INIT);
    apic_send(ABI_PEER_ID, start_up);
    while (!is_ready)
        __asm__ volatile("pause");
}

static bool prepare_exit(void)
{
    const struct abi_exit *exit = &exits_start[mailbox.index];

    if (exit->prepare && !guarded((void (*)(void *))(uintptr_t)exit->prepare, NULL))
        return false;
    if (exit->peer)
        peer_start(exit);
    return true;
}

static void stream(UNUSED void *unused)
{
    ((void (*)(void))(uintptr_t)exits_start[mailbox.index].stream)();
}

static void time_block(UNUSED void *unused)
{
    const struct abi_loop *loop =
        &exits_start[mailbox.index].timed[mailbox.uses_rdtscp][mailbox.command == COMMAND_DIRECT];
    arena_link((uint8_t *)(uintptr_t)loop->call_end, arena + mailbox.entry);
    ((void (*)(struct sequence_context *))(uintptr_t)loop->entry)(&context);
    arena_unlink(arena + mailbox.entry);
}

static void trial(UNUSED void *unused)
{
    mailbox.value = trial_call(&context, mailbox.runs, placed(mailbox.entry));
}

static void check_effect(UNUSED void *unused)
{
    mailbox.effect =
        effect_measure(mailbox.index, (struct callable){placed(mailbox.entry), &context},
                       (struct callable){placed(mailbox.control), &context}, mailbox.runs);
}

static bool write_msr(void)
{
    if (!try_wrmsr(mailbox.index, mailbox.value))
        return false;
    if (mailbox.index == MSR_SPEC_CTRL)
        context.spec_ctrl = mailbox.value;
    return true;
}

static bool exercise_spec_ctrl(void)
{
    /* A write that is not 0 comes first, after which KVM lets the guest at the real register. */
    if (!try_wrmsr(MSR_SPEC_CTRL, cpu.spec_ctrl_bits & -cpu.spec_ctrl_bits) ||
        !try_wrmsr(MSR_SPEC_CTRL, mailbox.value) || !try_rdmsr(MSR_SPEC_CTRL, &mailbox.value))
        return false;
    for (int i = 0; i < 8; i++)
        cpuid_native(NULL, 0, 0);
    return try_rdmsr(MSR_SPEC_CTRL, &mailbox.value_after_exits);
}

void command_run(void)
{
    bool done;
    switch (mailbox.command) {
    case COMMAND_PREPARE:
        done = prepare_exit();
        break;
    case COMMAND_STREAM:
        done = guarded(stream, NULL);
        break;
    case COMMAND_BLOCK:
    case COMMAND_DIRECT:
        done = guarded(time_block, NULL);
        break;
    case COMMAND_RDMSR:
        done = try_rdmsr(mailbox.index, &mailbox.value);
        break;
    case COMMAND_WRMSR:
        done = write_msr();
        break;
    case COMMAND_SPEC_CTRL:
        done = exercise_spec_ctrl();
        break;
    case COMMAND_TRIAL:
        done = guarded(trial, NULL);
        break;
    case COMMAND_EFFECT:
        done = guarded(check_effect, NULL);
        break;
    case COMMAND_NOTHING:
        done = true;
        break;
    default:
        mailbox.status = ABI_UNSUPPORTED;
        return;
    }
    mailbox.fault_vector = last_fault.vector;
    mailbox.fault_address = last_fault.address;
    mailbox.status = done ? ABI_DONE : ABI_FAULT;
}
