/* The bare machine: faults, ports, MSRs and what the loader told us. */
#pragma once

#include "lib/method/cpu.h"

struct fault {
    uint64_t vector, address;
};

struct framebuffer {
    uint64_t address; /* 0: none */
    uint32_t pitch, width, height;
    uint8_t bits, type;
};

struct module {
    const uint8_t *bytes; /* NULL: none */
    uint32_t size;
};

struct boot_info {
    const char *command_line;
    struct framebuffer framebuffer;
    struct module font, sequences;
    const uint8_t *acpi; /* a copy of the RSDP, or NULL */
};

enum { SELECTOR_CODE = 0x08, SELECTOR_DATA = 0x10, SELECTOR_TASK = 0x20 };
/* One for each mode of the APIC, so that a handler need not ask which it is in. */
enum { VECTOR_XAPIC = 32, VECTOR_X2APIC, VECTORS };
#define MSR_EFER 0xc0000080

/* Where the GDT or the IDT is. */
struct __attribute__((packed)) table_pointer {
    uint16_t limit;
    uint64_t base;
};

struct __attribute__((packed)) task_state {
    uint8_t unused0[36];
    uint64_t fault_stack;
    uint8_t unused1[60];
};

extern struct task_state task_state;

extern struct fault last_fault;

/* Loads the IDT on the calling CPU. on_fault handles what guarded() does not, and never returns. */
void traps_install(void (*on_fault)(void));

/* Gives the calling CPU the IDT that another has installed. */
void traps_load(void);
/* Gives exceptions their own stack, so that code which wrecks ours cannot reset the machine. */
void traps_use_own_stack(void);
/* Sets bits of CR4, where the CPU has the features in those bits of CPUID 1's EDX. */
void cr4_enable(uint64_t bits, uint32_t features);
/* Runs job. False if it faulted, with last_fault set. For the boot CPU only, and not nested. */
bool guarded(void (*job)(void *), void *argument);

bool try_rdmsr(uint32_t index, uint64_t *value);
bool try_wrmsr(uint32_t index, uint64_t value);
_Noreturn void halt(void);

/* msrs.c */
/* 0 if the CPU has no such MSR. */
uint64_t msr_value(uint32_t index);
/* Notes the MSR's value for msrs_restore(), unless it has been noted. */
bool msr_keep(uint32_t index);
/* Writes nothing that could not be put back. */
bool msr_change(uint32_t index, uint64_t value);
/* Returns how many it put back, or -1 if one does not read as it did. */
int msrs_restore(void);

/* acpi.c. pointer is the RSDP. */
void acpi_open(const uint8_t *pointer);
/* NULL if there is none that large. */
const uint8_t *acpi_table(const char *signature, uint32_t least_size);
uint32_t word_at(const uint8_t *bytes);

/* apic.c */
/* Free memory below 1 MiB, where another CPU starts; 0 if there is none. */
extern uint32_t start_page;
enum { APIC_INIT = 0x4500, APIC_START_UP = 0x4600, APIC_ALL_OTHERS = 0xc0000 };
uint32_t apic_own_id(void);
void apic_send(uint32_t id, uint32_t command);
/* The start-up command that makes another CPU call job with its number, which counts from 1. */
uint32_t apic_prepare_start(void (*job)(uint32_t number));

void boot_info_read(struct boot_info *info, uint32_t magic, uintptr_t address);

/* The text after "key=" or "--key=" on a command line, "" for the bare word, or NULL. */
const char *option_find(const char *line, const char *key);

/* Decimal or 0x hexadecimal. Leaves *value alone if the key is absent; false if it is no number. */
bool option_number(const char *line, const char *key, uint64_t *value);

static inline void out8(uint16_t port, uint8_t value)
{
    __asm__ volatile("outb %0, %1" : : "a"(value), "Nd"(port) : "memory");
}

static inline void out16(uint16_t port, uint16_t value)
{
    __asm__ volatile("outw %0, %1" : : "a"(value), "Nd"(port) : "memory");
}

static inline void out32(uint16_t port, uint32_t value)
{
    __asm__ volatile("outl %0, %1" : : "a"(value), "Nd"(port) : "memory");
}

static inline uint8_t in8(uint16_t port)
{
    uint8_t value;
    __asm__ volatile("inb %1, %0" : "=a"(value) : "Nd"(port) : "memory");
    return value;
}

static inline uint32_t in32(uint16_t port)
{
    uint32_t value;
    __asm__ volatile("inl %1, %0" : "=a"(value) : "Nd"(port) : "memory");
    return value;
}
