/* Makes KVM_RUN return just before it enters the guest. */
#include "host-vmm/kvm/machine.h"

enum { CANCELLING_SIGNAL = SIGUSR2, KERNEL_SET_SIZE = 8 };

/* By a pending signal, which the thread blocks and the vCPU does not. */
int machine_cancel_entries(struct machine *machine, bool on)
{
    struct {
        uint32_t size;
        uint8_t set[KERNEL_SET_SIZE];
    } mask = {.size = KERNEL_SET_SIZE};
    sigset_t signal, set;

    if (!on)
        return KVM_DO(machine->vcpu.fd, KVM_SET_SIGNAL_MASK, NULL);
    sigemptyset(&signal);
    sigaddset(&signal, CANCELLING_SIGNAL);
    sigprocmask(SIG_BLOCK, &signal, &set);
    raise(CANCELLING_SIGNAL);
    sigdelset(&set, CANCELLING_SIGNAL);
    memcpy(mask.set, &set, sizeof(mask.set));
    return KVM_DO(machine->vcpu.fd, KVM_SET_SIGNAL_MASK, &mask);
}
