/* Starts QEMU with our guest, and watches both. Every file that it gets is an open descriptor. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/run/io/io.h"
#include "host-vmm/base/text.h"

const char *qemu_program(const struct request *request)
{
    return request->qemu ? request->qemu : "qemu-system-x86_64";
}

#define OPTION(words, name, ...) (ADD_TEXT(words, name), ADD_TEXT(words, __VA_ARGS__))

static void add_device(json_t *words, const struct io_case *what, const struct backends *backends,
                       uint32_t n)
{
    static const uint8_t network[] = {IO_NETWORK};
    enum backend backend = what->workload->backend;
    if (backend == BACKEND_DISK)
        OPTION(words, "-drive",
               "if=none,id=b%u,format=raw,file=/proc/self/fd/"
               "%d,file.locking=off,cache=unsafe,werror=report,rerror=report",
               n, backends->device[n]);
    else if (backend == BACKEND_USER)
        OPTION(words, "-netdev", "user,id=b%u,ipv6=off,net=%u.%u.%u.0/24", n, network[0],
               network[1], n);
    else if (backend == BACKEND_TAP)
        OPTION(words, "-netdev", "tap,id=b%u,fd=%d,vhost=off", n, backends->device[n]);
    else /* forced, because the guest polls and so has no MSI-X */
        OPTION(words, "-netdev", "tap,id=b%u,fd=%d,vhost=on,vhostforce=on,vhostfd=%d", n,
               backends->device[n], backends->vhost[n]);
    OPTION(words, "-device", "%s=b%u,addr=%x,disable-modern=on,romfile=,ioeventfd=%s",
           backend == BACKEND_DISK ? "virtio-blk-pci,num-queues=1,queue-size=256,drive"
                                   : "virtio-net-pci,netdev",
           n, IO_FIRST_SLOT + n, what->ioeventfd ? "on" : "off");
}

static int inherited_file(const void *data, size_t size, int *fd, struct error *error)
{
    TRY(memory_file(data, size, fd, error));
    fcntl(*fd, F_SETFD, 0);
    return STATUS_OK;
}

int qemu_start(struct qemu *qemu, const struct plan *plan, const struct io_case *what,
               const struct backends *backends, bool quick_firmware, struct error *error)
{
    const struct image *image = &plan->setting.image;
    int ram_fd, kernel_fd;
    TRY(inherited_file(NULL, IO_RAM_MIB << 20, &ram_fd, error));
    TRY(inherited_file(image->file.data, image->file.size, &kernel_fd, error));
    TRY(memory_file(NULL, 0, &qemu->output, error));
    /* Reading the guest's counters from its RAM costs it no exit. */
    const uint8_t *ram = mmap(NULL, IO_RAM_MIB << 20, PROT_READ, MAP_SHARED, ram_fd, 0);
    if (ram == MAP_FAILED)
        return FAIL(error, STATUS_FAILED, "cannot map the guest's memory: %s", strerror(errno));
    qemu->status = (const struct abi_io_status *)(ram + image->note.io_status);

    json_t *words = json_pack("[s s s s s s s]", "-nodefaults", "-no-user-config", "-no-reboot",
                              "-display", "none", "-accel", "kvm");
    OPTION(words, "-machine", "pc,memory-backend=ram,smm=off,acpi=off");
    OPTION(words, "-cpu", "host");
    OPTION(words, "-smp", "%u", what->vcpus);
    OPTION(words, "-m", "%d", IO_RAM_MIB);
    OPTION(words, "-object",
           "memory-backend-file,id=ram,size=%dM,mem-path=/proc/self/fd/%d,share=on", IO_RAM_MIB,
           ram_fd);
    OPTION(words, "-kernel", "/proc/self/fd/%d", kernel_fd);
    OPTION(words, "-append", "exitbench-io %s vcpus=%u depth=%u port=%u",
           what->workload->guest_name, what->vcpus, what->depth, backends->port);
    if (quick_firmware)
        OPTION(words, "-bios", "qboot.rom");
    for (uint32_t n = 0; n < what->vcpus; n++)
        add_device(words, what, backends, n);

    const char **argv = allocate(json_array_size(words) + 2, sizeof(char *));
    argv[0] = qemu_program(plan->request);
    FOR_EACH(word, words) {
        argv[word_index + 1] = as_text(word);
    }
    qemu->pid = program_start(argv, qemu->output);
    free(argv);
    json_decref(words);
    return qemu->pid > 0 ? STATUS_OK
                         : FAIL(error, STATUS_FAILED, "cannot start QEMU: %s", strerror(errno));
}

static int explain_end(const struct qemu *qemu, const siginfo_t *end, struct error *error)
{
    char output[600] = "";
    off_t size = lseek(qemu->output, 0, SEEK_END);
    if (pread(qemu->output, output, sizeof(output) - 1, MOST(size - (off_t)sizeof(output) + 1, 0)) <
        0)
        output[0] = '\0';
    const char *said = trim(output);
    if (end->si_code != CLD_EXITED)
        return FAIL(error, STATUS_FAILED, "QEMU died of signal %d (%s) during the run%s%s",
                    end->si_status, strsignal(end->si_status), said[0] ? ": " : "", said);
    return FAIL(error, strstr(said, "not compiled") ? STATUS_UNAVAILABLE : STATUS_FAILED,
                "QEMU ended early with status %d%s%s", end->si_status, said[0] ? ": " : "", said);
}

int qemu_check(const struct qemu *qemu, const struct io_case *what, struct error *error)
{
    static const char *const troubles[] = {
        [IO_NO_DEVICE] = "found no legacy virtio device",
        [IO_DEVICE_ERROR] = "got an I/O error; check the space in the temporary folder",
        [IO_BAD_DATA] = "read wrong data",
        [IO_FAULT] = "took an exception",
    };
    siginfo_t end = {0};
    /* Left unreaped, so that the pid which qemu_stop kills is still QEMU's. */
    if (waitid(P_PID, (id_t)qemu->pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid)
        return explain_end(qemu, &end, error);
    for (uint32_t i = 0; i < what->vcpus; i++) {
        uint32_t trouble = qemu->status[i].state;
        if (trouble > IO_RUNNING)
            return FAIL(error, STATUS_FAILED, "the guest's vCPU %u %s", i,
                        troubles[LEAST(trouble, (uint32_t)IO_FAULT)]);
    }
    return STATUS_OK;
}

void qemu_stop(const struct qemu *qemu)
{
    kill(qemu->pid, SIGKILL);
    waitpid(qemu->pid, NULL, 0);
}
