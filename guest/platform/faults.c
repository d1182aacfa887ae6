/* The IDT, and MSR accesses that survive a #GP. */
#include "guest/platform/platform.h"

enum { EXCEPTIONS = 32, STUB_SIZE = 16, NMI = 2, TASK_DESCRIPTOR = 0x89, INTERRUPT_GATE = 0x8e00 };

/* traps.asm */
extern const uint8_t trap_stubs[];
/* interrupts.asm */
extern const uint8_t xapic_interrupt[], x2apic_interrupt[];
_Noreturn void unguarded_fault(void);

struct fault last_fault;
struct task_state task_state;
static void (*fault_handler)(void);
static uint64_t idt[VECTORS][2];

static void set_gate(size_t vector, const uint8_t *handler)
{
    uint64_t address = (uintptr_t)handler;

    idt[vector][0] = (address & 0xffff) | SELECTOR_CODE << 16 | (uint64_t)INTERRUPT_GATE << 32 |
                     (address >> 16) << 48;
}

void traps_install(void (*on_fault)(void))
{
    fault_handler = on_fault;
    for (size_t i = 0; i < EXCEPTIONS; i++)
        set_gate(i, trap_stubs + i * STUB_SIZE);
    set_gate(VECTOR_XAPIC, xapic_interrupt);
    set_gate(VECTOR_X2APIC, x2apic_interrupt);
    traps_load();
}

void traps_load(void)
{
    struct table_pointer pointer = {sizeof(idt) - 1, (uintptr_t)idt};
    __asm__ volatile("lidt %0" : : "m"(pointer) : "memory");
}

void traps_use_own_stack(void)
{
    static _Alignas(16) uint8_t stack[4096];
    static uint64_t gdt[6] = {0, 0x00af9b000000ffff, 0x00cf93000000ffff};
    uint64_t base = (uintptr_t)&task_state;
    struct table_pointer pointer = {sizeof(gdt) - 1, (uintptr_t)gdt};

    task_state.fault_stack = (uintptr_t)(stack + sizeof(stack));
    gdt[SELECTOR_TASK / 8] = (sizeof(task_state) - 1) | (base & 0xffffff) << 16 |
                             (uint64_t)TASK_DESCRIPTOR << 40 | (base >> 24) << 56;
    __asm__ volatile("lgdt %0; ltr %w1" : : "m"(pointer), "r"(SELECTOR_TASK) : "memory");
    for (size_t i = 0; i < EXCEPTIONS; i++)
        if (i != NMI)
            idt[i][0] |= BIT(32);
}

void cr4_enable(uint64_t bits, uint32_t features)
{
    uint64_t value;

    if (~cpuid_native(NULL, 1, 0).edx & features)
        return;
    __asm__ volatile("mov %%cr4, %0" : "=r"(value));
    __asm__ volatile("mov %0, %%cr4" : : "r"(value | bits) : "memory");
}

void unguarded_fault(void)
{
    fault_handler();
    halt();
}

void halt(void)
{
    for (;;)
        __asm__ volatile("cli; hlt");
}

struct msr {
    uint32_t index, low, high;
};

static void read_msr(void *argument)
{
    struct msr *msr = argument;
    __asm__ volatile("rdmsr" : "=a"(msr->low), "=d"(msr->high) : "c"(msr->index));
}

static void write_msr(void *argument)
{
    const struct msr *msr = argument;
    __asm__ volatile("wrmsr" : : "a"(msr->low), "d"(msr->high), "c"(msr->index));
}

bool try_rdmsr(uint32_t index, uint64_t *value)
{
    struct msr msr = {.index = index};
    bool done = guarded(read_msr, &msr);
    *value = (uint64_t)msr.high << 32 | msr.low;
    return done;
}

bool try_wrmsr(uint32_t index, uint64_t value)
{
    return guarded(write_msr, &(struct msr){index, (uint32_t)value, (uint32_t)(value >> 32)});
}
