/* Boots Linux with one virtio device, and talks to its first process (init.sh). */
#include <poll.h>
#include <sys/socket.h>

#include "bench/qemu/machine/linux/guest.h"

#define END_MARK "@@end\n"
#define NO_DRIVER "exitbench: no virtio driver"
enum { RAM_MIB = 512, ANSWER_LIMIT = 1 << 20, POLL_MS = 100 };

static int check_running(const struct vm *vm)
{
    int status = qemu_check_alive(&vm->qemu);

    /* No other row would fare better, so this ends the run. */
    if (status && strstr(error_text(), NO_DRIVER))
        return REFUSE("the kernel %s found no driver for its virtio devices; give --modules the "
                      "folder of its modules",
                      vm->what->linux_guest->release);
    return status;
}

/* The watchdog bounds the wait for the answer. */
int linux_vm_run(struct vm *vm, const char *command, struct bytes *answer)
{
    const char *line = textf("%s\n", command);
    char *text = allocate(ANSWER_LIMIT + 1, 1);

    *answer = (struct bytes){(uint8_t *)text, 0};
    /* If this fails QEMU has ended, and the wait says why. */
    if (command[0])
        send(vm->channel, line, strlen(line), MSG_NOSIGNAL);
    while (!ends_with(text, END_MARK)) {
        ssize_t got = 0;

        if (answer->size == ANSWER_LIMIT)
            return FAILED("a program in the guest wrote more than 1 MiB");
        if (poll(&(struct pollfd){vm->channel, POLLIN, 0}, 1, POLL_MS) > 0)
            got = read(vm->channel, text + answer->size, ANSWER_LIMIT - answer->size);
        if (got <= 0)
            TRY(check_running(vm));
        else
            answer->size += (size_t)got;
    }
    answer->size -= strlen(END_MARK);
    text[answer->size] = '\0';
    child_alive();
    return STATUS_OK;
}

int linux_vm_do(struct vm *vm, const char *command)
{
    SCOPED(bytes) output = {0};
    return linux_vm_run(vm, command, &output);
}

static int start_receiver(void)
{
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    const char *words[] = {"iperf3", "--server", "--version4", textf("--port=%d", IPERF_PORT),
                           NULL};
    pid_t pid = program_start(words, nowhere);

    close(nowhere);
    return pid > 0 ? STATUS_OK : FAILED("cannot start iperf3: %s", strerror(errno));
}

static int open_device(struct vm *vm)
{
    const size_t size = LINUX_DISK_MIB << 20;

    if (!is_disk(vm->what)) {
        TRY(bridge_open(&vm->devices, vm->what->workload->device));
        return start_receiver();
    }
    TRY(inherited_file(NULL, size, &vm->devices.file[0]));
    if (fallocate(vm->devices.file[0], 0, 0, (off_t)size) != 0)
        return FAILED("cannot make the guest's disk: %s; free some memory", strerror(errno));
    return STATUS_OK;
}

static int start_qemu(struct vm *vm, int guests_end)
{
    const struct io_case *what = vm->what;
    const struct linux_guest *guest = what->linux_guest;
    struct texts line = qemu_command(what), *words = &line;

    qemu_option(words, "-machine", "%s,smm=off", what->qemu.machine);
    qemu_option(words, "-m", "%d", RAM_MIB);
    qemu_option(words, "-kernel", "%s", guest->kernel);
    qemu_option(words, "-initrd", "/proc/self/fd/%d",
                is_disk(what) ? guest->for_disk : guest->for_network);
    /* What the kernel does not know becomes the environment of its first process. */
    qemu_option(
        words, "-append",
        "console=ttyS0 quiet panic=-1 no_timer_check cryptomgr.notests LD_LIBRARY_PATH=/lib");
    qemu_option(words, "-serial", "stdio");
    qemu_option(words, "-chardev", "socket,id=channel,fd=%d", guests_end);
    qemu_option(words, "-device", "virtio-serial-pci,max_ports=2");
    qemu_option(words, "-device", "virtserialport,chardev=channel,nr=1");
    qemu_add_device(words, what, &vm->devices, 0);
    qemu_option(words, "-device", "%s=b0,romfile=,ioeventfd=%s",
                is_disk(what) ? textf("virtio-blk-pci,num-queues=%u,drive", what->vcpus)
                              : "virtio-net-pci,netdev",
                what->ioeventfd ? "on" : "off");
    return qemu_spawn(&vm->qemu, words);
}

int linux_vm_boot(struct vm *vm, const struct host *host)
{
    struct pinning pinning = cpus_plan(host, vm->what->vcpus);
    int ends[2];

    cpus_use(&pinning.rest);
    TRY(open_device(vm));
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        return FAILED("cannot make a socket: %s; raise `ulimit -n`", strerror(errno));
    vm->channel = ends[0];
    qemu_preload(&vm->preload);
    vm->preload.shared->wants_statistics = true;
    TRY(start_qemu(vm, ends[1]));
    /* The guest says that it is ready as it would answer a command. */
    TRY(linux_vm_do(vm, ""));
    TRY(vcpus_pin(&vm->preload, &pinning));
    if (is_disk(vm->what))
        return STATUS_OK;
    return linux_vm_do(vm, textf("sysctl -qw net.ipv6.conf.all.disable_ipv6=1; ip address add "
                                 "%d.%d.0.15/24 dev eth0; ip link set eth0 up",
                                 IO_NETWORK));
}
