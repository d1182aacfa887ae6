/*
 * One VM running our guest. It lives in a child process and ends with it.
 *
 * The guest is a server. machine_open() boots it to its first doorbell, a write to a port of its
 * own. From then on, put a command's arguments in the mailbox and call machine_command(), which
 * runs the vCPU until the next doorbell. Touch the mailbox only while the vCPU is not running.
 */
#pragma once

#include <linux/kvm.h>

#include "host-vmm/image/image.h"
#include "host-vmm/kvm/config.h"
#include "lib/method/cpu.h"

/* KVM's own counts for a vCPU. It counts each return of KVM_RUN as a reload of the FPU. */
enum statistic { STAT_EXITS, STAT_SIGNAL_EXITS, STAT_RETURNS, STATISTICS };

struct vcpu {
    int fd;
    struct kvm_run *run;
    int stats;                    /* KVM's statistics for it, or -1 */
    uint32_t stat_at[STATISTICS]; /* offsets in them, or 0 */
};

struct machine {
    const struct image *image;
    int kvm, vm;
    int event;        /* the ioeventfd, or -1 */
    struct vcpu vcpu; /* the one that serves the mailbox */
    struct vcpu peer; /* if the exit needs a second; a thread of its own runs it */
    uint8_t *ram;
    struct abi_mailbox *mailbox;
    struct cpu cpu; /* as the guest sees it */
    /* Since it was opened: */
    uint64_t user_exits, interruptions;
};

/* What this KVM offers guests. capabilities is its ARCH_CAPABILITIES, or 0. */
int kvm_describe(struct cpu *cpu, uint64_t *capabilities);

/* Creates the VM and boots the guest to its first doorbell. config may be NULL. */
int machine_open(struct machine *machine, const struct image *image, uint32_t facilities,
                 const struct guest_config *config);

/* ioctl.c. Opens /dev/kvm, or says what to do about it with STATUS_UNAVAILABLE. */
int kvm_open(int *fd);

/* An ioctl whose failure is reported under the request's name. */
#define KVM_DO(fd, request, argument) kvm_do(fd, request, #request, (uintptr_t)(argument), NULL)
#define KVM_GET(fd, request, answer) kvm_do(fd, request, #request, 0, answer)
int kvm_do(int fd, unsigned long request, const char *name, uintptr_t argument, int *answer);

/* vcpu.c */
int vcpu_create(struct machine *machine, struct vcpu *vcpu, int id);
/* Gives the first vCPU the state in which the guest boots. */
int vcpu_enter_guest(const struct machine *machine, const struct guest_config *config);
/* peer.c. Adds the second vCPU, whose thread waits on that CPU for the guest to start it. */
int machine_add_peer(struct machine *machine, int cpu);
/* cancel.c. While it is on, every KVM_RUN returns at its last check before entering the guest. */
int machine_cancel_entries(struct machine *machine, bool on);

/* facilities.c. Before the vCPU exists. */
int facilities_enable(struct machine *machine, uint32_t facilities);

/* commands.c */

/* Runs to the next doorbell, serving and counting exits of the expected kind (or NULL: none). */
int machine_resume(struct machine *machine, const struct abi_exit *expected);

/* Carries out a command on the exit, whose other arguments are already in the mailbox. */
int machine_command(struct machine *machine, enum abi_command command, const struct abi_exit *exit);
void machine_post(struct machine *machine, enum abi_command command, const struct abi_exit *exit);
/* Once, before the exit's first block. STATUS_UNAVAILABLE if the guest lacks what it needs. */
int machine_prepare(struct machine *machine, const struct abi_exit *exit);
int machine_rdmsr(struct machine *machine, uint32_t index, uint64_t *value);
int machine_wrmsr(struct machine *machine, uint32_t index, uint64_t value);

/* How a userspace exit of some kind shows in kvm_run, and where its answer goes. */
struct exit_shape {
    const uint32_t *key;
    uint64_t *reply;
    uint32_t reason, key_value;
    int32_t answer; /* of KVM_RUN */
};

/* Of an exit that is known by its reason alone. */
struct exit_shape bare_shape(struct kvm_run *run, uint32_t reason);
struct exit_shape exit_shape(struct kvm_run *run, const struct abi_exit *exit);

/* Explains why the vCPU stopped where another exit was due. */
int machine_surprise(const struct machine *machine);

/* counters.c: KVM's own view, as a cross-check. Each gives 0 where KVM does not say. */
void counters_open(struct vcpu *vcpu, int fd); /* fd is what KVM_GET_STATS_FD gave */
uint64_t counted(const struct vcpu *vcpu, enum statistic statistic);
uint64_t counted_events(const struct machine *machine); /* since the last call */
uint64_t tsc_offset(const struct machine *machine);

/*
 * A vCPU that never runs, to close later; or -1. KVM patches the kernel and interrupts every CPU
 * when the first vCPU without an APIC of KVM's comes, and when the last one goes.
 */
int idle_vcpu_open(void);
