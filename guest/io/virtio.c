/* Finds a device and starts its queue. */
#include "guest/io/virtio.h"

enum {
    CONFIG_ADDRESS = 0xcf8,
    CONFIG_DATA = 0xcfc,
    PCI_ID = 0,
    PCI_COMMAND = 4,
    PCI_BAR0 = 0x10,
    BAR_FLAGS = 3,
    PCI_IO_AND_MASTER = 5
};
enum {
    GUEST_FEATURES = 4,
    QUEUE_PAGE = 8,
    QUEUE_LENGTH = 12,
    QUEUE_SELECT = 14,
    QUEUE_NOTIFY = 16,
    DEVICE_STATUS = 18
};
enum {
    VIRTIO_VENDOR = 0x1af4,
    FIRST_PORT = 0xc000,
    DRIVER_FOUND = 3,
    DRIVER_READY = 7,
    NO_INTERRUPT = 1,
    CHAINED = 1,
    PAGE = 4096
};

static void select_register(uint32_t vcpu, uint32_t offset)
{
    out32(CONFIG_ADDRESS, 0x80000000 | (IO_FIRST_SLOT + vcpu) << 11 | offset);
}

/* The legacy layout: descriptors, the available ring, and on the next page the used ring. */
static bool lay_out_queue(struct device *device, uint32_t length)
{
    bool is_power_of_2 = (length & (length - 1)) == 0;

    if (!is_power_of_2 || length < IO_MAX_DEPTH * SLOT_STRIDE || length > LONGEST_QUEUE)
        return false;
    device->ring_mask = length - 1;
    device->available = (struct available_ring *)&device->descriptors[length];
    device->used =
        (struct used_ring *)align_up((uintptr_t)&device->available->ring[length + 1], PAGE);
    device->available->flags = NO_INTERRUPT;
    return true;
}

enum abi_io_state virtio_open(struct device *device, uint32_t vcpu, const struct workload *workload)
{
    device->vcpu = vcpu;
    device->queue = workload->queue;
    select_register(vcpu, PCI_ID);
    if (in32(CONFIG_DATA) != ((uint32_t)workload->device_id << 16 | VIRTIO_VENDOR))
        return IO_NO_DEVICE;
    /* A minimal firmware assigns no addresses. Where one did, ours could overlap another device. */
    select_register(vcpu, PCI_BAR0);
    uint16_t assigned = (uint16_t)(in32(CONFIG_DATA) & ~(uint32_t)BAR_FLAGS);
    uint16_t port = assigned ? assigned : (uint16_t)(FIRST_PORT + vcpu * 0x100);
    device->notify_port = port + QUEUE_NOTIFY;
    out32(CONFIG_DATA, port);
    select_register(vcpu, PCI_COMMAND);
    out16(CONFIG_DATA, PCI_IO_AND_MASTER);

    out8(port + DEVICE_STATUS, 0);
    out8(port + DEVICE_STATUS, DRIVER_FOUND);
    out32(port + GUEST_FEATURES, workload->features);
    out16(port + QUEUE_SELECT, workload->queue);
    if (!lay_out_queue(device, in32(port + QUEUE_LENGTH) & 0xffff))
        return IO_BAD_QUEUE;
    out32(port + QUEUE_PAGE, (uint32_t)((uintptr_t)device / PAGE));
    out8(port + DEVICE_STATUS, DRIVER_READY);
    return IO_RUNNING;
}

void virtio_describe(struct device *device, uint32_t slot, uint32_t part, const void *buffer,
                     uint32_t length, uint16_t flags)
{
    uint32_t index = slot * SLOT_STRIDE + part;
    device->descriptors[index].address = (uintptr_t)buffer;
    device->descriptors[index].length = length;
    device->descriptors[index].flags = flags | (part < 2 ? CHAINED : 0);
    device->descriptors[index].next = (uint16_t)(index + 1);
}
