/* A deep call path with no VM. It shows an impaired predictor, which a short loop hides. */
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "host-vmm/sites/testbed.h"

/* The socket is connected to its own address, so nothing listens and nobody else can connect. */
static int open_loop(struct testbed *testbed)
{
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *address = (struct sockaddr *)&own;
    socklen_t size = sizeof(own);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;

    if (fd < 0 || bind(fd, address, size) || getsockname(fd, address, &size) ||
        connect(fd, address, size) || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)))
        return UNAVAILABLE("cannot connect through the loopback interface: %s", strerror(errno));
    return testbed_open_process(
        testbed, (struct hot_loop){.code = &hot_relay, .block = {.out = fd, .in = fd}});
}

BACKEND(.exits = {EXIT_WITHOUT_VM("tcp-loopback", "one byte through a TCP connection to itself",
                                  REACH_SYSCALL)},
        .open = open_loop, .block = testbed_process_block);
