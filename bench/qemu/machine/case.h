/* One case of `io`: a workload on one kind of device, and the QEMU that runs it. */
#pragma once

#include "host-vmm/image/image.h"

enum device_kind { DEVICE_DISK, DEVICE_USER, DEVICE_TAP, DEVICE_VHOST };

struct workload {
    const char *name, *guest_name;
    enum device_kind device;
};

struct io_case {
    const struct workload *workload;
    const struct linux_guest *linux_guest;
    uint32_t vcpus, depth, streams;
    bool ioeventfd;
    const char *qemu, *machine, *firmware; /* firmware is NULL for QEMU's own choice */
};

/* The host's ends of the devices. All are nameless, so they vanish with the launch's process. */
struct devices {
    int file[IO_MAX_VCPUS]; /* a disk file or a tap */
    int vhost[IO_MAX_VCPUS];
    bool isolated;
    int receiver;
    uint16_t port;
    uint64_t received, received_from[IO_MAX_VCPUS];
};
