/*
 * A small hypervisor, on VMX or SVM, whose guest is this same image: it shares our page tables, and
 * runs the exit loops. Call hypervisor_open(), then hypervisor_block() for each block, then
 * hypervisor_close().
 */
#pragma once

#include "guest/guest.h"

struct hypervisor_control {
    const char *name;
    uint64_t value;
};

enum { MAX_HYPERVISOR_CONTROLS = 8 };

/* Each place is an offset into the arena. */
struct hypervisor_job {
    const struct abi_exit *exit;
    uint32_t before_entry, after_exit, in_guest;
    uint32_t nothing;     /* a sequence that does nothing, whose runs are not counted */
    struct stamp *direct; /* if set, gets the time that the two host sequences take */
    uint64_t exits;       /* out: of the expected kind */
    bool met_nmi;         /* out: which ended the block */
};

/* Each of these returns NULL, or why it failed. tag is the VPID or ASID. */
const char *hypervisor_open(uint32_t tag);
/* The guest times the block, and leaves its stamps and iterations in the mailbox. */
const char *hypervisor_block(struct hypervisor_job *job);
void hypervisor_close(void);
/* "vmx" or "svm", and how it is set up. The list ends in a control without a name. */
const char *hypervisor_name(void);
extern struct hypervisor_control controls[MAX_HYPERVISOR_CONTROLS + 1];
