/* Under our VMM: ring the doorbell, do what the mailbox says, and ring again. */
#include "guest/guest.h"

/* The address of the last byte of every hypercall instruction. */
extern const uint32_t hypercalls_start[], hypercalls_end[];

static void report_fault(void)
{
    mailbox.fault_vector = last_fault.vector;
    mailbox.fault_address = last_fault.address;
    for (;;) {
        mailbox.status = ABI_FAULT;
        out32(ABI_DOORBELL_PORT, 0);
    }
}

/* KVM may rewrite the other vendor's instruction, but that is a quirk which can be off. */
void hypercalls_patch(void)
{
    for (const uint32_t *site = hypercalls_start;
         site < hypercalls_end && cpu.features & FEATURE_AMD; site++)
        *(uint8_t *)(uintptr_t)*site = 0xd9;
}

void hosted_main(void)
{
    traps_install(report_fault);
    hypercalls_patch();
    mailbox.status = ABI_DONE;
    for (;;) {
        out32(ABI_DOORBELL_PORT, 0);
        command_run();
    }
}
