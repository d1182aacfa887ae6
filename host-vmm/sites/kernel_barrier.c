/* Checks whether a real exit makes the CPU forget what a cancelled one does not. */
#include <sys/ioctl.h>

#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/driver.h"

/* In shared memory. */
struct check {
    struct sequence_context context; /* first, so that a callable finds the rest */
    const struct environment *env;
    struct machine machine;
    struct effect effect;
    int status;
};

static void cancelled_exit(struct sequence_context *context, uint64_t *runs)
{
    struct check *check = (struct check *)context;

    if (ioctl(check->machine.vcpu.fd, KVM_RUN, 0) == 0 || errno != EINTR)
        check->status = UNAVAILABLE("KVM_RUN was not cancelled");
    *runs += 1;
    child_alive();
}

/* On the same vCPU, because KVM issues an IBPB when it changes from one to another. */
static int make_real_exit(struct machine *machine)
{
    TRY(machine_cancel_entries(machine, false));
    TRY(machine_command(machine, COMMAND_NOTHING, NULL));
    return machine_cancel_entries(machine, true);
}

static void real_exit(struct sequence_context *context, uint64_t *runs)
{
    struct check *check = (struct check *)context;

    if (!check->status)
        check->status = make_real_exit(&check->machine);
    *runs += 1;
}

static int job(void *argument)
{
    struct check *check = argument;
    uint64_t runs = 0;

    TRY(cpu_pin(check->env->host.number));
    TRY(machine_open(&check->machine, &check->env->image, 0, NULL));
    TRY(machine_cancel_entries(&check->machine, true));
    check->effect = effect_measure(PROBE_INDIRECT, (struct callable){real_exit, &check->context},
                                   (struct callable){cancelled_exit, &check->context}, &runs);
    return check->status;
}

int trial_kernel_barrier(const struct environment *env, struct effect *effect)
{
    struct check *check = shared_allocate(sizeof(*check));
    struct child child = {
        .what = "the guest", .job = job, .argument = check, .timeout = env->host.timeout};

    check->env = env;
    int status = child_run(&child);
    *effect = check->effect;
    shared_free(check, sizeof(*check));
    return status;
}
