/*
 * An exit that stays in the kernel, without the guest's loop around it. That loop is most of the
 * round trip where KVM emulates ring 0. So the guest times its empty loop twice, with a long row of
 * port writes in it and with a short one, and the difference is shared among the further writes.
 */
#include "host-vmm/sites/testbed.h"

enum { SHORT_ROW, LONG_ROW, ROWS };
enum { SHORT_WRITES = 4, FURTHER_WRITES = 16, OUT = 0xee, RET = 0xc3, LINE = 64 };

/* mov edx, 0x4d0; xor eax, eax. As in outl-to-kernel, each write is one byte to the PIC. */
static const uint8_t set_up[] = {0xba, 0xd0, 0x04, 0x00, 0x00, 0x31, 0xc0};

struct unrolled {
    struct machine machine;
    const struct abi_exit *empty_loop;
    uint8_t bytes[ROWS][LINE];
    struct code codes[ROWS];
    uint32_t entries[ROWS];
};

static void list(const struct image *image, struct exit_types *exits)
{
    struct exit_type exit = {.name = KERNEL_PART,
                             .summary = "outl-to-kernel without the guest's loop",
                             .reach = REACH_KERNEL_EXIT,
                             .needs = OFFERS_NO_GUEST,
                             .expected = {.planned = true, .kvm_exits = true}};

    while (exit.index < image->exit_count && image->exits[exit.index].kind != EXIT_KIND_NONE)
        exit.index++;
    if (exit.index < image->exit_count)
        PUSH(*exits, exit);
}

static struct code row_of_writes(uint32_t writes, uint8_t *room)
{
    memcpy(room, set_up, sizeof(set_up));
    memset(room + sizeof(set_up), OUT, writes);
    room[sizeof(set_up) + writes] = RET;
    return (struct code){room, (uint32_t)sizeof(set_up) + writes + 1, 0, LINE};
}

static int open_guest(struct testbed *testbed)
{
    struct unrolled *own = allocate(1, sizeof(*own));

    testbed->state = own;
    own->empty_loop = &testbed->env->image.exits[testbed->exit->index];
    own->codes[SHORT_ROW] = row_of_writes(SHORT_WRITES, own->bytes[SHORT_ROW]);
    own->codes[LONG_ROW] = row_of_writes(SHORT_WRITES + FURTHER_WRITES, own->bytes[LONG_ROW]);
    return machine_open(&own->machine, &testbed->env->image, FACILITY_IRQCHIP, testbed->config);
}

static int move(struct testbed *testbed)
{
    struct unrolled *own = testbed->state;

    arena_fill(own->machine.ram + testbed->env->image.note.arena, own->codes, ROWS,
               &testbed->random, own->entries);
    return STATUS_OK;
}

static int time_row(struct unrolled *own, size_t row, struct stamp *stamps)
{
    struct abi_mailbox *mailbox = own->machine.mailbox;

    mailbox->entry = own->entries[row];
    mailbox->runs[row] = 0;
    mailbox->iterations = 0;
    TRY(machine_command(&own->machine, COMMAND_BLOCK, own->empty_loop));
    memcpy(stamps, mailbox->stamps, sizeof(mailbox->stamps));
    return STATUS_OK;
}

/* Turns the long row's stamps into those of a loop that is one write and nothing else. */
static void keep_one_write(struct stamp *stamps, const struct stamp *short_row, bool interrupted)
{
    uint32_t first_gap = stamps[0].at - short_row[0].at;

    for (size_t i = 0; i < BLOCK_EXITS; i++) {
        int32_t further = (int32_t)(stamps[i].at - short_row[i].at - first_gap);
        stamps[i] =
            (struct stamp){.at = (uint32_t)(further / FURTHER_WRITES), .interrupted = interrupted};
    }
}

static int block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                 struct counts *counts)
{
    struct unrolled *own = testbed->state;
    struct machine *machine = &own->machine;
    uint64_t interruptions = machine->interruptions;
    struct stamp short_row[BLOCK_EXITS];

    TRY(time_row(own, SHORT_ROW, short_row));
    uint64_t exits = counted(&machine->vcpu, STAT_EXITS);
    TRY(time_row(own, LONG_ROW, stamps));
    exits = counted(&machine->vcpu, STAT_EXITS) - exits;
    if (host_counts_exits(&testbed->env->host))
        counts->kvm_exits = exits / (SHORT_WRITES + FURTHER_WRITES);
    counts->iterations = machine->mailbox->iterations;
    counts->runs = machine->mailbox->runs[LONG_ROW];
    /* A direct round has no mitigation to time. */
    keep_one_write(stamps, short_row, machine->interruptions != interruptions || block_plan.direct);
    return STATUS_OK;
}

BACKEND(.needs_kvm = true, .list = list, .open = open_guest, .block = block, .move = move);
