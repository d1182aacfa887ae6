/* 4 KiB random reads and writes through virtio-blk. */
#include "guest/io/virtio.h"

enum { BLOCK_DEVICE = 0x1001, WORDS = IO_BLOCK_SIZE / 8, SECTORS = IO_BLOCK_SIZE / 512 };

/* The words of a slot's header: the request, then the device's one-byte answer. */
enum { TYPE, SECTOR, ANSWER };

/* Without this feature QEMU makes every write synchronous, and we would time the host's disk. */
enum { CAN_FLUSH = 1 << 9 };

static void set_up(struct device *device, uint32_t slot, bool writing)
{
    device->headers[slot][TYPE] = writing;
    virtio_describe(device, slot, 0, device->headers[slot], 16, 0);
    virtio_describe(device, slot, 1, device->data[slot], IO_BLOCK_SIZE,
                    writing ? 0 : DEVICE_WRITES);
    virtio_describe(device, slot, 2, &device->headers[slot][ANSWER], 1, DEVICE_WRITES);
    if (writing)
        io_fill(device->data[slot], WORDS);
}

/* For a read the guest's tags are the wrong ones, so they show if the data never came. */
static inline void request(struct device *device, uint32_t count, uint32_t slot)
{
    /* Multiplying by the golden ratio scatters the blocks in two instructions. */
    uint64_t block = count * 0x9e3779b9U / (uint32_t)(BIT(32) / IO_DISK_BLOCKS);
    device->headers[slot][SECTOR] = block * SECTORS;
    device->headers[slot][ANSWER] = 0xff;
    device->data[slot][0] = device->data[slot][WORDS - 1] = io_tag(block, true);
    virtio_submit(device, count, slot);
}

/* Both ends and one word between, a different one each time: a full check would be the workload. */
static inline bool read_is_right(const struct device *device, uint32_t count, uint32_t slot)
{
    const uint64_t *words = device->data[slot];
    uint64_t tag = io_tag(device->headers[slot][SECTOR] / SECTORS, false), inner = count % WORDS;
    return words[0] == tag && words[WORDS - 1] == tag &&
           (words[inner] == io_word(inner) || inner == 0 || inner == WORDS - 1);
}

static inline __attribute__((always_inline)) enum abi_io_state
run(struct device *device, uint32_t depth, volatile uint64_t *operations, bool writing)
{
    for (uint32_t slot = 0; slot < depth; slot++) {
        set_up(device, slot, writing);
        request(device, slot, slot);
    }
    for (uint64_t done = 0;; *operations = ++done) {
        uint32_t slot = virtio_await(device, (uint32_t)done);
        if (device->headers[slot][ANSWER])
            return IO_DEVICE_ERROR;
        if (!writing && !read_is_right(device, (uint32_t)done, slot))
            return IO_BAD_DATA;
        request(device, (uint32_t)done + depth, slot);
    }
}

static enum abi_io_state run_reads(struct device *device, uint32_t depth,
                                   volatile uint64_t *operations)
{
    return run(device, depth, operations, false);
}

static enum abi_io_state run_writes(struct device *device, uint32_t depth,
                                    volatile uint64_t *operations)
{
    return run(device, depth, operations, true);
}

const struct workload disk_read = {"disk-read", BLOCK_DEVICE, 0, CAN_FLUSH, run_reads};
const struct workload disk_write = {"disk-write", BLOCK_DEVICE, 0, CAN_FLUSH, run_writes};
