/* The receiver, and the taps in front of it, in a network namespace of the launch's own. */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/drive/io/io.h"

enum { WORDS = IO_PAYLOAD_SIZE / 8, BATCH = 32 };

static bool bring_up(int socket, struct ifreq *interface)
{
    interface->ifr_flags = IFF_UP;
    return ioctl(socket, SIOCSIFFLAGS, interface) == 0;
}

static bool set_address(int socket, struct ifreq *interface, unsigned long request,
                        const uint8_t bytes[4])
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    memcpy(&address.sin_addr, bytes, 4);
    memcpy(&interface->ifr_addr, &address, sizeof(address));
    return ioctl(socket, request, interface) == 0;
}

static int add_tap(struct backends *backends, uint32_t vcpu, struct error *error)
{
    struct ifreq tap = {.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR};
    int socket = backends->receiver, fd = backends->device[vcpu] = open("/dev/net/tun", O_RDWR);
    if (fd < 0)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "cannot open /dev/net/tun: %s; load the tun module and allow access to it",
                    strerror(errno));
    snprintf(tap.ifr_name, sizeof(tap.ifr_name), "tap%u", vcpu);
    bool made = ioctl(fd, TUNSETIFF, &tap) == 0;
    tap.ifr_hwaddr = (struct sockaddr){ARPHRD_ETHER, {IO_HOST_MAC}};
    if (!made || ioctl(socket, SIOCSIFHWADDR, &tap) != 0 ||
        !set_address(socket, &tap, SIOCSIFADDR, (uint8_t[]){IO_NETWORK, (uint8_t)vcpu, 2}) ||
        !set_address(socket, &tap, SIOCSIFNETMASK, (uint8_t[]){255, 255, 255, 0}) ||
        !bring_up(socket, &tap))
        return FAIL(error, STATUS_UNAVAILABLE, "cannot set up a tap device: %s; run as root",
                    strerror(errno));
    /* Now it goes with the namespace. Going with its descriptor makes each close wait for RCU. */
    ioctl(fd, TUNSETPERSIST, 1UL);
    return STATUS_OK;
}

static bool open_receiver(struct backends *backends, bool isolated)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_addr = {htonl(isolated ? INADDR_ANY : INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    int room = 8 << 20, fd = backends->receiver = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) != 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &room, sizeof(room));
    if ((isolated && !bring_up(fd, &(struct ifreq){.ifr_name = "lo"})) ||
        bind(fd, (struct sockaddr *)&address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        return false;
    backends->port = ntohs(address.sin_port);
    return true;
}

static bool may_configure_network(void)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool may = bring_up(fd, &(struct ifreq){.ifr_name = "lo"});

    close(fd);
    return may;
}

static int vhost_open(int *fd, struct error *error)
{
    *fd = open("/dev/vhost-net", O_RDWR);
    if (*fd >= 0)
        return STATUS_OK;
    return FAIL(error, STATUS_UNAVAILABLE,
                "cannot open /dev/vhost-net: %s; load the vhost_net module and allow access to it",
                strerror(errno));
}

int network_open(struct backends *backends, const struct io_case *what, struct error *error)
{
    enum backend backend = what->workload->backend;
    for (uint32_t i = 0; backend == BACKEND_VHOST && i < what->vcpus; i++)
        TRY(vhost_open(&backends->vhost[i], error));
    /* User-net needs only loopback, so it does without a namespace where that takes a user one. */
    bool privileged = unshare(CLONE_NEWNET) == 0;
    bool isolated =
        privileged || (backend != BACKEND_USER && unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0);
    if (!isolated && backend != BACKEND_USER)
        return FAIL(error, STATUS_UNAVAILABLE,
                    "cannot make a network namespace: %s; run as root or allow user namespaces",
                    strerror(errno));
    die_with_parent();
    if (isolated && !privileged && !may_configure_network())
        return FAIL(error, STATUS_UNAVAILABLE,
                    "the user namespace was given no capabilities, as AppArmor does on Ubuntu "
                    "24.04; run as root");
    if (!open_receiver(backends, isolated))
        return FAIL(error, STATUS_UNAVAILABLE, "cannot open the receiver's socket: %s; run as root",
                    strerror(errno));
    for (uint32_t i = 0; backend != BACKEND_USER && i < what->vcpus; i++)
        TRY(add_tap(backends, i, error));
    /* QEMU will lack a user namespace's capabilities, and then could not open our files. */
    if (isolated && !privileged)
        syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                (struct __user_cap_data_struct[2]){0});
    return STATUS_OK;
}

int network_receive(struct backends *backends, double until, struct error *error)
{
    uint64_t packets[BATCH][WORDS + 1];
    struct iovec buffers[BATCH];
    struct mmsghdr messages[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        buffers[i] = (struct iovec){packets[i], sizeof(packets[i])};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &buffers[i], .msg_iovlen = 1}};
    }
    for (double left; (left = until - seconds_now()) > 0;) {
        int count = recvmmsg(backends->receiver, messages, BATCH, MSG_DONTWAIT, NULL);
        if (count <= 0)
            ppoll(&(struct pollfd){backends->receiver, POLLIN, 0}, 1,
                  &(struct timespec){0, (long)(LEAST(left, 0.1) * 1e9)}, NULL);
        for (int i = 0; i < count; i++) {
            uint64_t sender = packets[i][0] - io_tag(0, true);
            if (messages[i].msg_len != IO_PAYLOAD_SIZE || sender >= IO_MAX_VCPUS ||
                !io_intact(packets[i], WORDS))
                return FAIL(error, STATUS_FAILED, "a packet arrived with wrong data");
            backends->received++;
            backends->received_from[sender]++;
        }
    }
    return STATUS_OK;
}
