/* KVM's exit reasons. */
#include "host-vmm/kvm/reasons.h"

#include <linux/kvm.h>

#include "lib/base/base.h"

static const struct {
    const char *name;
    bool sleeps;
} reasons[] = {
    [KVM_EXIT_IO] = {"io", false},
    [KVM_EXIT_HYPERCALL] = {"hypercall", false},
    [KVM_EXIT_DEBUG] = {"debug", true},
    [KVM_EXIT_HLT] = {"hlt", true},
    [KVM_EXIT_MMIO] = {"mmio", false},
    [KVM_EXIT_IRQ_WINDOW_OPEN] = {"irq-window", false},
    [KVM_EXIT_SHUTDOWN] = {"shutdown", true},
    [KVM_EXIT_INTR] = {"interrupted", true},
    [KVM_EXIT_SET_TPR] = {"set-tpr", false},
    [KVM_EXIT_TPR_ACCESS] = {"tpr-access", false},
    [KVM_EXIT_INTERNAL_ERROR] = {"internal-error", true},
    [KVM_EXIT_SYSTEM_EVENT] = {"system-event", true},
    [KVM_EXIT_IOAPIC_EOI] = {"ioapic-eoi", false},
    [KVM_EXIT_HYPERV] = {"hyperv", false},
    [KVM_EXIT_X86_RDMSR] = {"rdmsr", false},
    [KVM_EXIT_X86_WRMSR] = {"wrmsr", false},
    [KVM_EXIT_AP_RESET_HOLD] = {"ap-reset-hold", true},
};

const char *exit_reason_name(size_t reason)
{
    if (reason < COUNT(reasons) && reasons[reason].name)
        return reasons[reason].name;
    return textf("reason-%zu", reason);
}

bool exit_reason_sleeps(size_t reason)
{
    return reason < COUNT(reasons) && reasons[reason].sleeps;
}
