/* UDP to the host through virtio-net. The host's receiver counts and checks the packets. */
#include "guest/io/virtio.h"

enum { NET_DEVICE = 0x1000, TRANSMIT_QUEUE = 1, VIRTIO_HEADER = 10, WORDS = IO_PAYLOAD_SIZE / 8 };
enum { ETHERNET = 14, IP = 20, UDP = 8 };

#define BIG16(value) (uint8_t)((value) >> 8), (uint8_t)(value)

uint64_t receiver_port;

static void set_up(struct device *device, uint32_t slot)
{
    uint8_t subnet = (uint8_t)device->vcpu, *header = (uint8_t *)device->headers[slot];
    /* clang-format off */
    uint8_t frame[ETHERNET + IP + UDP] = {
        IO_HOST_MAC, 0x52, 0x54, 0, 0, 0, subnet, BIG16(0x0800),
        0x45, 0, BIG16(IP + UDP + IO_PAYLOAD_SIZE), 0, 0, 0x40, 0, 64, 17, 0, 0,
        IO_NETWORK, subnet, 15, IO_NETWORK, subnet, 2,
        BIG16(9), BIG16(receiver_port), BIG16(UDP + IO_PAYLOAD_SIZE), 0, 0};
    /* clang-format on */
    uint32_t sum = 0;
    for (size_t i = ETHERNET; i < ETHERNET + IP; i += 2)
        sum += (uint32_t)frame[i] << 8 | frame[i + 1];
    sum = ~(sum + (sum >> 16));
    frame[ETHERNET + 10] = (uint8_t)(sum >> 8);
    frame[ETHERNET + 11] = (uint8_t)sum;
    __builtin_memcpy(header + VIRTIO_HEADER, frame, sizeof(frame));
    io_fill(device->data[slot], WORDS);
    device->data[slot][0] = device->data[slot][WORDS - 1] = io_tag(device->vcpu, true);
    virtio_describe(device, slot, 0, header, VIRTIO_HEADER, 0);
    virtio_describe(device, slot, 1, header + VIRTIO_HEADER, sizeof(frame), 0);
    virtio_describe(device, slot, 2, device->data[slot], IO_PAYLOAD_SIZE, 0);
}

static enum abi_io_state run(struct device *device, uint32_t depth, volatile uint64_t *operations)
{
    for (uint32_t slot = 0; slot < depth; slot++) {
        set_up(device, slot);
        virtio_submit(device, slot, slot);
    }
    for (uint64_t done = 0;; *operations = ++done)
        virtio_submit(device, (uint32_t)done + depth, virtio_await(device, (uint32_t)done));
    return IO_RUNNING; /* a sender learns of no errors, so this is not reached */
}

const struct workload net_send = {"net", NET_DEVICE, TRANSMIT_QUEUE, 0, run};
