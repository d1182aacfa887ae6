/* The strings are those of Linux's vulnerability files, and of the VMSCAPE series. */
#include "bench/result/barrier.h"

#include <string.h>

#define MITIGATION "Mitigation: "

struct kernel_barrier kernel_barrier_of(const struct properties *vulnerabilities)
{
    static const char *const on_entry = "IBPB on every kernel entry and VM exit";
    static const char *const without_srso = "vmscape=off spec_rstack_overflow=off";
    const char *vmscape = or_else(property_find(vulnerabilities, "vmscape"), "");
    const char *srso = or_else(property_find(vulnerabilities, "spec_rstack_overflow"), "");
    const char *retbleed = or_else(property_find(vulnerabilities, "retbleed"), "");

    if (starts_with(retbleed, MITIGATION "IBPB"))
        return (struct kernel_barrier){BARRIER_ON_ENTRY, true, on_entry,
                                       "vmscape=off retbleed=off"};
    /* Zen 5 gets this with no boot option, and vmscape=off alone does not remove it. */
    if (starts_with(srso, MITIGATION "IBPB on VMEXIT"))
        return (struct kernel_barrier){BARRIER_ON_VM_EXIT, true, "IBPB on VMEXIT", without_srso};
    if (starts_with(srso, MITIGATION "IBPB"))
        return (struct kernel_barrier){BARRIER_ON_ENTRY, true, on_entry, without_srso};
    if (!starts_with(vmscape, MITIGATION))
        return (struct kernel_barrier){BARRIER_NOWHERE, false, NULL, NULL};
    const char *words = vmscape + strlen(MITIGATION);
    if (strstr(words, "VMEXIT"))
        return (struct kernel_barrier){BARRIER_ON_VM_EXIT, true, words,
                                       intern("%s retbleed=off", without_srso)};
    return (struct kernel_barrier){BARRIER_TO_USERSPACE, starts_with(words, "IBPB"), words,
                                   "vmscape=off"};
}

/* The least that a barrier must reach for the row to pay for it. */
static enum barrier_reach reach_needed(const struct row *row)
{
    if (row->key.reach == REACH_KVM_RUN)
        return BARRIER_ON_ENTRY;
    return row->key.reach == REACH_KERNEL_EXIT ? BARRIER_ON_VM_EXIT : BARRIER_TO_USERSPACE;
}

void mark_rows_with_kernel_barrier(struct result *result)
{
    struct kernel_barrier barrier = kernel_barrier_of(&result->host.vulnerabilities);

    EACH(row, result->rows) {
        if (row->status == ROW_OK && !key_is_without_vm(&row->key) &&
            barrier.reach >= reach_needed(row))
            row->on_top_of = barrier.words;
    }
}
