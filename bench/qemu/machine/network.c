/* Receives and checks our own guest's packets. */
#include <arpa/inet.h>
#include <poll.h>

#include "bench/qemu/machine/machine.h"

enum { WORDS = IO_PAYLOAD_SIZE / 8, BATCH = 32 };

static bool open_receiver(struct devices *devices)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_addr = {htonl(devices->isolated ? INADDR_ANY : INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    int room = 8 << 20, fd = devices->receiver = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)) != 0)
        setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &room, sizeof(room));
    if (bind(fd, (struct sockaddr *)&address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0)
        return false;
    devices->port = ntohs(address.sin_port);
    return true;
}

int network_open(struct devices *devices, const struct io_case *what, struct error *error)
{
    TRY(taps_open(devices, what, error));
    if (!open_receiver(devices))
        return FAIL(error, STATUS_UNAVAILABLE, "cannot open the receiver's socket: %s; run as root",
                    strerror(errno));
    return STATUS_OK;
}

int network_receive(struct devices *devices, double until, struct error *error)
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
                return FAIL(error, STATUS_FAILED, "a packet arrived with wrong data");
            devices->received++;
            devices->received_from[sender]++;
        }
    }
    return STATUS_OK;
}
