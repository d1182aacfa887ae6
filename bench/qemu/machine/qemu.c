/* Starts QEMU with our guest, and watches both. Every file that it gets is an open descriptor. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "bench/qemu/machine/machine.h"

struct qemu_build qemu_inspect(const char *program)
{
    struct qemu_build build = {.program = program};
    char said[16384], *rest = said;

    QUIETLY(program_run((const char *[]){program, "-L", "help", NULL}, said, sizeof(said)));
    while (rest && !build.firmware)
        if (access(textf("%s/qboot.rom", strsep(&rest, "\n")), R_OK) == 0)
            build.firmware = "qboot.rom";
    QUIETLY(program_run((const char *[]){program, "-machine", "help", NULL}, said, sizeof(said)));
    build.machine = strstr(said, "\nq35 ") && !strstr(said, "\npc ") ? "q35" : "pc";
    /* One that does not answer will say why when it is started. */
    const char *list_networks[] = {program, "-machine", "none", "-netdev", "help", NULL};
    bool answers = QUIETLY(program_run(list_networks, said, sizeof(said))) == STATUS_OK;
    build.lacks_user_net = answers && !strstr(said, "\nuser\n");
    return build;
}

void qemu_option(struct texts *words, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    PUSH(*words, name);
    PUSH(*words, vtextf(format, arguments));
    va_end(arguments);
}

struct texts qemu_command(const struct io_case *what)
{
    struct texts words = {0};
    PUSH(words, what->qemu.program);
    PUSH(words, "-nodefaults");
    PUSH(words, "-no-user-config");
    PUSH(words, "-no-reboot");
    qemu_option(&words, "-display", "none");
    qemu_option(&words, "-accel", "kvm");
    qemu_option(&words, "-cpu", "host");
    qemu_option(&words, "-smp", "%u", what->vcpus);
    if (what->qemu.firmware)
        qemu_option(&words, "-bios", "%s", what->qemu.firmware);
    return words;
}

void qemu_add_device(struct texts *words, const struct io_case *what, const struct devices *devices,
                     uint32_t n)
{
    static const uint8_t network[] = {IO_NETWORK};
    enum device_kind device = what->workload->device;
    if (device == DEVICE_DISK)
        qemu_option(words, "-drive",
                    "if=none,id=b%u,format=raw,file=/proc/self/fd/"
                    "%d,file.locking=off,cache=unsafe,werror=report,rerror=report",
                    n, devices->file[n]);
    else if (device == DEVICE_USER)
        qemu_option(words, "-netdev", "user,id=b%u,ipv6=off,net=%u.%u.%u.0/24", n, network[0],
                    network[1], n);
    else if (device == DEVICE_TAP)
        qemu_option(words, "-netdev", "tap,id=b%u,fd=%d,vhost=off", n, devices->file[n]);
    else /* forced, because our own guest polls and so has no MSI-X */
        qemu_option(words, "-netdev", "tap,id=b%u,fd=%d,vhost=on,vhostforce=on,vhostfd=%d", n,
                    devices->file[n], devices->vhost[n]);
}

int inherited_file(const void *data, size_t size, int *fd)
{
    TRY(memory_file(data, size, fd));
    fcntl(*fd, F_SETFD, 0);
    return STATUS_OK;
}

int qemu_spawn(struct qemu *qemu, struct texts *words)
{
    TRY(memory_file(NULL, 0, &qemu->output));
    PUSH(*words, NULL);
    qemu->pid = program_start(words->items, qemu->output);
    if (qemu->pid < 0)
        return FAILED("cannot start QEMU: %s", strerror(errno));
    return STATUS_OK;
}

int qemu_start(struct qemu *qemu, const struct image *image, const struct io_case *what,
               const struct devices *devices)
{
    int ram_fd, kernel_fd;
    TRY(inherited_file(NULL, IO_RAM_MIB << 20, &ram_fd));
    TRY(inherited_file(image->file.data, image->file.size, &kernel_fd));
    /* Reading the guest's counters from its RAM costs it no exit. */
    const uint8_t *ram = mmap(NULL, IO_RAM_MIB << 20, PROT_READ, MAP_SHARED, ram_fd, 0);
    if (ram == MAP_FAILED)
        return FAILED("cannot map the guest's memory: %s", strerror(errno));
    qemu->status = (const struct abi_io_status *)(ram + image->note.io_status);

    struct texts line = qemu_command(what), *words = &line;
    qemu_option(words, "-machine", "%s,memory-backend=ram,smm=off,acpi=off", what->qemu.machine);
    qemu_option(words, "-m", "%d", IO_RAM_MIB);
    qemu_option(words, "-object",
                "memory-backend-file,id=ram,size=%dM,mem-path=/proc/self/fd/%d,share=on",
                IO_RAM_MIB, ram_fd);
    qemu_option(words, "-kernel", "/proc/self/fd/%d", kernel_fd);
    qemu_option(words, "-append", "exitbench-io %s vcpus=%u depth=%u port=%u",
                what->workload->guest_name, what->vcpus, what->depth, devices->port);
    for (uint32_t n = 0; n < what->vcpus; n++) {
        qemu_add_device(words, what, devices, n);
        qemu_option(words, "-device", "%s=b%u,addr=%x,disable-modern=on,romfile=,ioeventfd=%s",
                    is_disk(what) ? "virtio-blk-pci,num-queues=1,queue-size=256,drive"
                                  : "virtio-net-pci,netdev",
                    n, IO_FIRST_SLOT + n, what->ioeventfd ? "on" : "off");
    }
    return qemu_spawn(qemu, words);
}

int qemu_check_alive(const struct qemu *qemu)
{
    siginfo_t end = {0};

    /* Left unreaped, so that the pid which qemu_stop kills is still QEMU's. */
    if (waitid(P_PID, (id_t)qemu->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 || !end.si_pid)
        return STATUS_OK;
    char output[600] = "";
    off_t size = lseek(qemu->output, 0, SEEK_END);
    off_t from = MOST(size - (off_t)sizeof(output) + 1, 0);
    if (pread(qemu->output, output, sizeof(output) - 1, from) < 0)
        output[0] = '\0';
    const char *said = text_trim(output);
    if (end.si_code != CLD_EXITED)
        return FAILED("QEMU died of signal %d (%s) during the run%s%s", end.si_status,
                      strsignal(end.si_status), said[0] ? ": " : "", said);
    return FAILED("QEMU ended early with status %d%s%s", end.si_status, said[0] ? ": " : "", said);
}

int qemu_check(const struct qemu *qemu, const struct io_case *what)
{
    static const char *const troubles[] = {
        [IO_BAD_QUEUE] = "was given a virtio queue whose length is not 256, 512 or 1024",
        [IO_NO_DEVICE] = "found no legacy virtio device",
        [IO_DEVICE_ERROR] = "got an I/O error; check the space in the temporary folder",
        [IO_BAD_DATA] = "read wrong data",
        [IO_FAULT] = "took an exception",
    };

    TRY(qemu_check_alive(qemu));
    for (uint32_t i = 0; i < what->vcpus; i++) {
        uint32_t trouble = qemu->status[i].state;
        if (trouble > IO_RUNNING)
            return FAILED("the guest's vCPU %u %s", i,
                          troubles[trouble < COUNT(troubles) ? trouble : IO_FAULT]);
    }
    return STATUS_OK;
}

void qemu_stop(const struct qemu *qemu)
{
    kill(qemu->pid, SIGKILL);
    waitpid(qemu->pid, NULL, 0);
}
