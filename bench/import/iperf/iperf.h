/* One test of iperf3, whether it was JSON or text. */
#pragma once

#include "bench/import/readers.h"

struct iperf_test {
    const char *protocol, *title;
    const char *options, *server; /* each NULL if unknown */
    double streams, seconds;
    bool is_reverse, is_both_ways;
    bool is_unfinished;       /* a client's text lacks its last line */
    double forward, backward; /* bits a second at the receiver; the second only if both ways */
    const char *failure;
};

/* Ports that are forwarded from one address lead to different VMs. */
const char *iperf_server(const char *host, double port);
/* The name of its row; direction may be NULL. */
const char *iperf_name(const struct iperf_test *test, const char *direction);
int iperf_add_test(struct import *import, const struct iperf_test *test);
