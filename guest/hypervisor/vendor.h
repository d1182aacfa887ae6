/* What hypervisor.c needs of VMX and of SVM, and what it shares with loop.asm. */
#pragma once

#include "guest/hypervisor/hypervisor.h"

enum { PAGE_SIZE = 4096, GUEST_RDI = 7, GUEST_REGISTERS = 16, MSR_PAT = 0x277 };

struct hypervisor_state {
    uint64_t registers[GUEST_REGISTERS]; /* the guest's, by their number in an instruction */
    struct sequence_context *context;
    struct stamp *stamp; /* the next, in a direct round */
    uint64_t wanted, exits;
    uint64_t expected, reason; /* in the vendor's numbers */
    uint64_t length;           /* of the exiting instruction */
    uint64_t launched, entry_failed;
    void *control_block, *host_block; /* SVM's */
};

extern struct hypervisor_state root;

/* loop.asm. The two patched calls end at before_entry and after_exit. */
struct hypervisor_loop {
    void (*run)(void *unused);
    uint8_t *before_entry, *after_exit;
};

struct vendor {
    const char *name;
    uint32_t nmi_reason, reasons[CAUSES];
    const struct hypervisor_loop *loops; /* plain, then timing its two calls */
    const char *(*open)(uint32_t tag);
    void (*aim)(uintptr_t instruction, uintptr_t stack);
    /* After a loop. If the CPU refused the entry, says so in message. */
    bool (*refused)(char *message, size_t size);
    void (*close)(void);
};

extern const struct vendor vmx, svm;

/* nested.c. Maps the image one to one, and gives the MMIO address the entry that is named. */
uintptr_t nested_tables(uint64_t table_bits, uint64_t page_bits, uint64_t mmio_entry);

#define READ_REGISTER(name)                                                                        \
    ({                                                                                             \
        uint64_t read;                                                                             \
        __asm__ volatile("mov %%" #name ", %0" : "=r"(read));                                      \
        read;                                                                                      \
    })
#define WRITE_REGISTER(name, value)                                                                \
    __asm__ volatile("mov %0, %%" #name : : "r"((uint64_t)(value)) : "memory")
#define READ_TABLE(instruction)                                                                    \
    ({                                                                                             \
        struct table_pointer read;                                                                 \
        __asm__ volatile(#instruction " %0" : "=m"(read));                                         \
        read;                                                                                      \
    })
