/*
 * Our own guest under QEMU, for `io`. No program is started.
 *
 *   operation=S   the seconds that each vCPU takes for an operation (0.001)
 *   treated=S     the same under the first mitigation
 *   kicks=N       the userspace exits of an operation (1)
 *   loss=F        the share of the packets that never arrive
 */
#include <linux/kvm.h>
#include <math.h>

#include "bench/qemu/machine/machine.h"
#include "bench/qemu/preload/preload.h"
#include "tests/world/world.h"

/* Each launch is a process of its own, so these start afresh. */
static struct abi_io_status status[IO_MAX_VCPUS];
static struct preload_shared *library;
static uint32_t vcpus;
static double done, caught_up;

static void catch_up(void)
{
    double usual = setting("operation", 0.001);
    uint64_t before = (uint64_t)done;
    int32_t held = library->held;

    done += (world()->seconds - caught_up) / (held == 1 ? setting("treated", usual) : usual);
    caught_up = world()->seconds;
    for (uint32_t i = 0; i < vcpus; i++)
        status[i].operations = (uint64_t)done;
    if (held == PRELOAD_IDLE)
        return;
    uint64_t exits = ((uint64_t)done - before) * vcpus * (uint64_t)setting("kicks", 1);
    library->threads[0].by_reason[KVM_EXIT_IO].exits[held] += exits;
    library->threads[0].by_reason[KVM_EXIT_IO].runs[held] += exits;
}

WRAPPED(void, qemu_preload, struct preload *preload)
{
    library = preload->shared;
    library->held = PRELOAD_IDLE;
    library->thread_count = 1;
}

WRAPPED(int, qemu_start, struct qemu *qemu, UNUSED const struct image *image,
        const struct io_case *what, UNUSED const struct devices *devices)
{
    qemu->status = status;
    vcpus = what->vcpus;
    caught_up = world()->seconds;
    return STATUS_OK;
}

WRAPPED(int, qemu_check, UNUSED const struct qemu *qemu, UNUSED const struct io_case *what)
{
    catch_up();
    return STATUS_OK;
}

void __real_qemu_stop(const struct qemu *qemu);
WRAPPED(void, qemu_stop, const struct qemu *qemu)
{
    if (qemu->status != status)
        __real_qemu_stop(qemu);
}

WRAPPED(int, network_open, UNUSED struct devices *devices, UNUSED const struct io_case *what)
{
    return STATUS_OK;
}

WRAPPED(int, network_receive, struct devices *devices, double until)
{
    world()->seconds = fmax(world()->seconds, until);
    catch_up();
    for (uint32_t i = 0; i < vcpus; i++)
        devices->received_from[i] = (uint64_t)(done * (1 - setting("loss", 0)));
    devices->received = vcpus * devices->received_from[0];
    return STATUS_OK;
}

WRAPPED(int, disks_open, UNUSED struct devices *devices, UNUSED const struct io_case *what)
{
    return STATUS_OK;
}

/* corrupt=1 makes the check fail. */
WRAPPED(int, disks_check, UNUSED const struct devices *devices, UNUSED const struct io_case *what)
{
    return setting("corrupt", 0) > 0 ? FAILED("a block is wrong") : STATUS_OK;
}
