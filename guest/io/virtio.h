/* One polled queue of a legacy virtio PCI device (virtio 1.2, sections 2.7.2 and 4.1.4.10). */
#pragma once

#include "guest/guest.h"

enum { LONGEST_QUEUE = 1024, SLOT_STRIDE = 4, DEVICE_WRITES = 2 };

struct descriptor {
    uint64_t address;
    uint32_t length;
    uint16_t flags, next;
};

struct available_ring {
    uint16_t flags, index, ring[];
};

struct used_ring {
    uint16_t flags, index;
    struct {
        uint32_t id, length;
    } ring[];
};

/* What one vCPU owns. A request is three chained descriptors, from number SLOT_STRIDE * slot on. */
struct device {
    /* The device chooses how many there are, and both rings lie in the room after the last. */
    struct descriptor descriptors[2 * LONGEST_QUEUE];
    _Alignas(4096) uint64_t data[IO_MAX_DEPTH][IO_BLOCK_SIZE / 8];
    uint64_t headers[IO_MAX_DEPTH][8];

    volatile struct available_ring *available;
    volatile struct used_ring *used;
    uint32_t ring_mask; /* the queue's length, less 1 */
    uint32_t vcpu;
    uint16_t notify_port, queue;
};

/* A kind of traffic. */
struct workload {
    const char *name;
    uint16_t device_id, queue;
    uint32_t features;
    /* Returns only when a request has gone wrong. */
    enum abi_io_state (*run)(struct device *device, uint32_t depth, volatile uint64_t *operations);
};

extern const struct workload disk_read, disk_write, net_send;
extern uint64_t receiver_port;

/* Configuration space is one pair of ports, so only the boot CPU calls this. */
enum abi_io_state virtio_open(struct device *device, uint32_t vcpu,
                              const struct workload *workload);

void virtio_describe(struct device *device, uint32_t slot, uint32_t part, const void *buffer,
                     uint32_t length, uint16_t flags);

/*
 * These two are inlined into each workload's loop: on a software KVM every guest instruction costs
 * about as much as an exit. count is how many requests came before.
 */
static inline void virtio_submit(struct device *device, uint32_t count, uint32_t slot)
{
    enum { NO_NOTIFY = 1 };
    __asm__ volatile("" : : : "memory");
    device->available->ring[count & device->ring_mask] = (uint16_t)(slot * SLOT_STRIDE);
    device->available->index = (uint16_t)(count + 1);
    /* The device must see the request before we look at whether it wants a kick. */
    __asm__ volatile("mfence" : : : "memory");
    if (!(device->used->flags & NO_NOTIFY))
        out16(device->notify_port, device->queue);
}

/* Returns the slot of the next finished request. */
static inline uint32_t virtio_await(const struct device *device, uint32_t count)
{
    while (device->used->index == (uint16_t)count)
        __asm__ volatile("pause");
    __asm__ volatile("" : : : "memory");
    return device->used->ring[count & device->ring_mask].id / SLOT_STRIDE;
}
