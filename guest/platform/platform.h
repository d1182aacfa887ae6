/* The bare machine: faults, ports, MSRs and what the loader told us. */
#pragma once

#include "guest/shared/cpu.h"

struct fault {
    uint64_t vector, address;
};

struct framebuffer {
    uint64_t address; /* 0: none */
    uint32_t pitch, width, height;
    uint8_t bits, type;
};

struct boot_info {
    const char *command_line;
    struct framebuffer framebuffer;
    const uint8_t *module; /* the first one */
    uint32_t module_size;
};

extern struct fault last_fault;

/* Loads the IDT on the calling CPU. on_fault handles what guarded() does not, and never returns. */
void traps_install(void (*on_fault)(void));

/* Runs job. False if it faulted, with last_fault set. For the boot CPU only, and not nested. */
bool guarded(void (*job)(void *), void *argument);

bool try_rdmsr(uint32_t index, uint64_t *value);
bool try_wrmsr(uint32_t index, uint64_t value);
_Noreturn void halt(void);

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
