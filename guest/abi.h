/*
 * The contract between the guest image and the host. Any change of layout or meaning needs a new
 * ABI_VERSION. Addresses are guest-physical integers, which the host checks before it uses them.
 */
#pragma once

#include "lib/method/block.h"
#include "lib/method/effect.h"

#define ABI_NOTE_NAME "exitbench"
#define ABI_MMIO_ADDRESS 0xd0000000u

enum {
    ABI_VERSION = 3,
    ABI_NOTE_TYPE = 1,
    ABI_DOORBELL_PORT = 0x1230, /* never a measured port */
    ABI_USER_PORT = 0x1234,
    ABI_EVENTFD_PORT = 0x1240,
    ABI_EVENTFD_DATA = 0xfa,
    ABI_PM_TIMER_PORT = 0x608,
    ABI_PEER_ID = 1, /* of the second vCPU and its APIC */
    ABI_FILTERED_MSR = 0x45584954,
    ABI_MAP_GPA_RANGE = 12,
};

/* The payload of the image's ELF note. version stays first in every ABI. */
struct abi_note {
    uint32_t version;
    uint32_t exits_start, exits_end; /* an array of abi_exit */
    uint32_t mailbox;
    uint32_t arena; /* ARENA_SIZE bytes for the host's sequences */
    uint32_t io_status;
};

enum abi_exit_kind {
    EXIT_KIND_NONE, /* the bare loop */
    EXIT_KIND_KERNEL,
    EXIT_KIND_PORT_OUT, /* this and the rest reach userspace */
    EXIT_KIND_PORT_IN,
    EXIT_KIND_MMIO,
    EXIT_KIND_HYPERCALL,
    EXIT_KIND_WRMSR,
    EXIT_KIND_HALT,
    EXIT_KIND_COUNT,
};

/* What an exit needs KVM to set up: see host-vmm/kvm/facilities.c. */
enum abi_facility {
    FACILITY_IRQCHIP = 1 << 0,
    FACILITY_IOEVENTFD = 1 << 1,
    FACILITY_HYPERCALL = 1 << 2,
    FACILITY_MSR_FILTER = 1 << 3,
    FACILITY_PORT_MATCH = 1 << 4,
    FACILITY_MMIO_EVENTFD = 1 << 5,
    FACILITY_MMIO_MATCH = 1 << 6,
};

enum abi_exit_trait {
    EXIT_INTERRUPTS = 1 << 0, /* each iteration ends in one interrupt */
    EXIT_PEER_TURNS = 1 << 1, /* in each iteration the second vCPU takes one turn */
    EXIT_ONLY_NAMED = 1 << 2, /* it disturbs the whole machine */
    EXIT_UNCHECKED = 1 << 3,  /* it writes a mitigation's MSR, and nothing checks the effect */
};

/* Why the CPU leaves the guest, for the exits that the boot image's own root can serve. */
enum abi_cause {
    CAUSE_OTHER,
    CAUSE_CPUID,
    CAUSE_HYPERCALL,
    CAUSE_PORT,
    CAUSE_MSR,
    CAUSE_MMIO,
    CAUSE_HALT,
    CAUSES
};

struct abi_loop {
    uint32_t entry, call_end;
};

struct abi_exit {
    char name[32], summary[56];
    char aliases[48];  /* kvm-unit-tests' names, with spaces between */
    char exitless[64]; /* when it makes no exit, or "" if it always makes one */
    char needs[32];    /* what the guest lacks if prepare faults */
    uint32_t kind, traits;
    uint32_t prepare; /* each vCPU calls it once; or 0 */
    uint32_t peer;    /* the second vCPU's loop; or 0 */
    uint32_t address; /* the port, MMIO address, hypercall or MSR that userspace sees */
    uint32_t facilities, cause;
    uint32_t stream;
    struct abi_loop timed[2][2]; /* [has RDTSCP][direct] */
};

enum abi_command {
    COMMAND_STREAM = 1, /* exit in blocks, for the host to time, until stop is set */
    COMMAND_BLOCK,      /* time one block, calling entry after each exit */
    COMMAND_DIRECT,     /* the same, timing only the call */
    COMMAND_RDMSR,
    COMMAND_WRMSR,
    COMMAND_SPEC_CTRL, /* write value; read it back at once, and again after in-kernel exits */
    COMMAND_TRIAL,     /* value = trial_call(entry) */
    COMMAND_EFFECT,    /* probe number index, entry against control */
    COMMAND_PREPARE,   /* once, before the first block of an exit */
    COMMAND_NOTHING,
};

enum abi_status { ABI_PENDING, ABI_DONE, ABI_UNSUPPORTED, ABI_FAULT };

/* The host fills in a command and runs the vCPU until it rings the doorbell. */
struct abi_mailbox {
    uint32_t command;
    uint32_t index;          /* of the exit, MSR or probe */
    uint32_t entry, control; /* offsets into the arena */
    uint32_t stop;
    uint32_t status;
    uint64_t value, value_after_exits;
    uint64_t iterations; /* of any exit loop since boot */
    uint64_t fault_vector, fault_address;
    uint32_t uses_rdtscp;
    struct effect effect;
    struct stamp stamps[BLOCK_EXITS];
    uint64_t runs[ARENA_SLOTS];
    /* Since boot. In a cache line of their own, because the second vCPU writes them. */
    _Alignas(64) uint64_t interrupts;
    uint64_t peer_turns;
};

/* Under QEMU the guest drives virtio devices, and the host watches this through shared RAM. */
enum {
    IO_MAX_VCPUS = 16,
    IO_MAX_DEPTH = 64,
    IO_FIRST_SLOT = 4, /* vCPU n drives the PCI device in slot IO_FIRST_SLOT + n */
    IO_RAM_MIB = 32,
    IO_BLOCK_SIZE = 4096,
    IO_DISK_BLOCKS = 1024,
    IO_PAYLOAD_SIZE = 1024,
};

/* vCPU n sends from 198.18.n.15 to 198.18.n.2, in the range set aside for benchmarks (RFC 2544). */
#define IO_NETWORK 198, 18
#define IO_HOST_MAC 0x52, 0x55, 0x0a, 0x00, 0x02, 0x02

enum abi_io_state {
    IO_RUNNING,
    IO_NO_DEVICE,
    IO_DEVICE_ERROR,
    IO_BAD_DATA,
    IO_FAULT,
    IO_BAD_QUEUE
};

struct abi_io_status {
    _Alignas(64) uint64_t operations;
    uint32_t state;
};

/*
 * Disk blocks and packets are arrays of 64-bit words. The first and last hold a tag, which names
 * the block or the packet; word n between them holds io_word(n).
 */
static inline uint64_t io_word(uint64_t n)
{
    return (n + 1) * 0x9e3779b97f4a7c15;
}

static inline uint64_t io_tag(uint64_t number, bool from_guest)
{
    return (from_guest ? 0x6775ULL : 0x686fULL) << 48 | number;
}

static inline void io_fill(uint64_t *words, size_t count)
{
    for (size_t i = 1; i + 1 < count; i++)
        words[i] = io_word(i);
}

static inline bool io_intact(const uint64_t *words, size_t count)
{
    for (size_t i = 1; i + 1 < count; i++)
        if (words[i] != io_word(i))
            return false;
    return words[0] == words[count - 1];
}

_Static_assert(sizeof(struct abi_note) == 24, "ABI layout");
_Static_assert(sizeof(struct abi_exit) == 296, "ABI layout");
_Static_assert(offsetof(struct abi_mailbox, stamps) == 84, "ABI layout");
_Static_assert(sizeof(struct abi_mailbox) == 1792, "ABI layout");
