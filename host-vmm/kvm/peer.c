/* Runs the second vCPU in a thread of its own, which ends with the process. */
#include <pthread.h>
#include <sys/ioctl.h>

#include "host-vmm/kvm/machine.h"

/* The peer makes no exit to userspace. If it did, the first vCPU would hang until the watchdog. */
static void *run_peer(void *argument)
{
    const struct vcpu *peer = argument;
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    /* KVM returns EAGAIN at each step of the start-up. */
    while (ioctl(peer->fd, KVM_RUN, 0) != 0 && (errno == EAGAIN || errno == EINTR)) {
    }
    return NULL;
}

int machine_add_peer(struct machine *machine, int cpu)
{
    pthread_attr_t attributes;
    pthread_t thread;
    cpu_set_t set;

    TRY(vcpu_create(machine, &machine->peer, ABI_PEER_ID));
    CPU_ZERO(&set);
    CPU_SET((size_t)cpu, &set);
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof(set), &set);
    int trouble = pthread_create(&thread, &attributes, run_peer, &machine->peer);
    pthread_attr_destroy(&attributes);
    if (trouble)
        return UNAVAILABLE("cannot start the second vCPU's thread: %s", strerror(trouble));
    return STATUS_OK;
}
