/* The launch's network namespace, its devices, and the receiver of our own guest's packets. */
#include <arpa/inet.h>
#include <linux/capability.h>
#include <linux/if_tun.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "bench/qemu/machine/machine.h"

#define BRIDGE "bridge0"
enum { WORDS = IO_PAYLOAD_SIZE / 8, BATCH = 32 };

/* Leaves the reason in errno. */
static bool configure(unsigned long request, void *argument)
{
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool done = ioctl(fd, request, argument) == 0;
    int reason = errno;

    close(fd);
    errno = reason;
    return done;
}

static bool bring_up(struct ifreq interface)
{
    interface.ifr_flags = IFF_UP;
    return configure(SIOCSIFFLAGS, &interface);
}

static bool set_address(struct ifreq interface, unsigned long request, const uint8_t bytes[4])
{
    struct sockaddr_in address = {.sin_family = AF_INET};

    memcpy(&address.sin_addr, bytes, 4);
    memcpy(&interface.ifr_addr, &address, sizeof(address));
    return configure(request, &interface);
}

/* Makes it the host's end of network n. */
static bool give_addresses(struct ifreq interface, uint32_t n)
{
    interface.ifr_hwaddr = (struct sockaddr){ARPHRD_ETHER, {IO_HOST_MAC}};
    return configure(SIOCSIFHWADDR, &interface) &&
           set_address(interface, SIOCSIFADDR, (uint8_t[]){IO_NETWORK, (uint8_t)n, 2}) &&
           set_address(interface, SIOCSIFNETMASK, (uint8_t[]){255, 255, 255, 0}) &&
           bring_up(interface);
}

static int refuse(const char *device)
{
    return UNAVAILABLE("cannot set up a %s device: %s; run as root", device, strerror(errno));
}

static int open_device(const char *path, const char *module, int *fd)
{
    *fd = open(path, O_RDWR);
    if (*fd < 0)
        return UNAVAILABLE("cannot open %s: %s; load the %s module and allow access to it", path,
                           strerror(errno), module);
    return STATUS_OK;
}

static int add_tap(struct devices *devices, enum device_kind device, uint32_t n, struct ifreq *tap)
{
    if (device == DEVICE_VHOST)
        TRY(open_device("/dev/vhost-net", "vhost_net", &devices->vhost[n]));
    TRY(open_device("/dev/net/tun", "tun", &devices->file[n]));
    *tap = (struct ifreq){.ifr_flags = IFF_TAP | IFF_NO_PI | IFF_VNET_HDR};
    snprintf(tap->ifr_name, sizeof(tap->ifr_name), "tap%u", n);
    if (ioctl(devices->file[n], TUNSETIFF, tap) != 0)
        return refuse("tap");
    /* Now it goes with the namespace. Going with its descriptor makes each close wait for RCU. */
    ioctl(devices->file[n], TUNSETPERSIST, 1UL);
    return STATUS_OK;
}

static int add_bridge(struct ifreq tap)
{
    struct ifreq bridge = {.ifr_name = BRIDGE};
    struct ifreq member = {.ifr_name = BRIDGE, .ifr_ifindex = (int)if_nametoindex(tap.ifr_name)};

    /* Asking for a bridge would make the kernel load the module, and we change nothing. */
    if (access("/sys/module/bridge", F_OK) != 0)
        return UNAVAILABLE("the bridge module is not loaded; run `sudo modprobe bridge`");
    if (!configure(SIOCBRADDBR, bridge.ifr_name) || !configure(SIOCBRADDIF, &member) ||
        !bring_up(tap) || !give_addresses(bridge, 0))
        return refuse("bridge");
    return STATUS_OK;
}

enum isolation { SHARED, OWN_NETWORK, OWN_USER_TOO };

static int isolate(bool is_needed, enum isolation *isolation)
{
    *isolation = SHARED;
    if (unshare(CLONE_NEWNET) == 0)
        *isolation = OWN_NETWORK;
    else if (!is_needed)
        return STATUS_OK;
    else if (unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0)
        *isolation = OWN_USER_TOO;
    else
        return UNAVAILABLE(
            "cannot make a network namespace: %s; run as root or allow user namespaces",
            strerror(errno));
    die_with_parent();
    if (!bring_up((struct ifreq){.ifr_name = "lo"}))
        return UNAVAILABLE("the user namespace was given no capabilities, as AppArmor does on "
                           "Ubuntu 24.04; run as root");
    return STATUS_OK;
}

/* QEMU will lack a user namespace's capabilities, and then could not open our files. */
static void drop_capabilities(enum isolation isolation)
{
    if (isolation == OWN_USER_TOO)
        syscall(SYS_capset, &(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3, 0},
                (struct __user_cap_data_struct[2]){0});
}

static int open_receiver(struct devices *devices, enum isolation isolation)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_addr = {htonl(isolation == SHARED ? INADDR_LOOPBACK : INADDR_ANY)}};
    socklen_t size = sizeof(address);
    int room = 8 << 20, fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) != 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &room, sizeof(room));
    if (bind(fd, (struct sockaddr *)&address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        return UNAVAILABLE("cannot open the receiver's socket: %s; run as root", strerror(errno));
    devices->receiver = fd;
    devices->port = ntohs(address.sin_port);
    return STATUS_OK;
}

/* User-mode networking does without a namespace if that would take a user namespace too. */
int network_open(struct devices *devices, const struct io_case *what)
{
    enum device_kind device = what->workload->device;
    enum isolation isolation;
    struct ifreq tap;

    TRY(isolate(device != DEVICE_USER, &isolation));
    for (uint32_t i = 0; device != DEVICE_USER && i < what->vcpus; i++) {
        TRY(add_tap(devices, device, i, &tap));
        if (!give_addresses(tap, i))
            return refuse("tap");
    }
    drop_capabilities(isolation);
    return open_receiver(devices, isolation);
}

int bridge_open(struct devices *devices, enum device_kind device)
{
    enum isolation isolation;
    struct ifreq tap;

    TRY(isolate(true, &isolation));
    if (device != DEVICE_USER) {
        TRY(add_tap(devices, device, 0, &tap));
        TRY(add_bridge(tap));
    }
    drop_capabilities(isolation);
    return STATUS_OK;
}

int network_receive(struct devices *devices, double until)
{
    uint64_t packets[BATCH][WORDS + 1];
    struct iovec buffers[BATCH];
    struct mmsghdr messages[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        buffers[i] = (struct iovec){packets[i], sizeof(packets[i])};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &buffers[i], .msg_iovlen = 1}};
    }
    for (double left; (left = until - seconds_now()) > 0;) {
        int count = recvmmsg(devices->receiver, messages, BATCH, MSG_DONTWAIT, NULL);
        if (count <= 0)
            ppoll(&(struct pollfd){devices->receiver, POLLIN, 0}, 1,
                  &(struct timespec){0, (long)(LEAST(left, 0.1) * 1e9)}, NULL);
        for (int i = 0; i < count; i++) {
            uint64_t sender = packets[i][0] - io_tag(0, true);
            if (messages[i].msg_len != IO_PAYLOAD_SIZE || sender >= IO_MAX_VCPUS ||
                !io_intact(packets[i], WORDS))
                return FAILED("a packet arrived with wrong data");
            devices->received++;
            devices->received_from[sender]++;
        }
    }
    return STATUS_OK;
}
