/*
 * Our own VM, set up for one launch of one exit. For child processes only.
 *
 * Fill in the first part, call rig_open(), then rig_block() for each turn, then rig_close().
 */
#pragma once

#include "host-vmm/kvm/stream.h"
#include "host-vmm/sites/driver.h"
#include "host-vmm/sites/stage.h"

enum { MAX_GUESTS = 8 };

struct rig_guest {
    struct machine machine;
    uint32_t entries[ARENA_SLOTS];
    uint64_t tsc_offset;
};

struct rig {
    const struct setting *setting;
    const struct guest_config *config; /* of the guest that all sequences share */
    const struct abi_exit *exit;
    const struct action *cells;
    const bool *in_play;
    const bool *own_guest; /* the cell is a guest configuration, in a VM of its own */
    uint32_t cell_count;
    int cpu;
    uint64_t random;

    const struct site_driver *driver;
    struct rig_guest guests[MAX_GUESTS], *guest_of[ARENA_SLOTS];
    size_t guest_count;
    bool counts_exits;
    /* While the host holds the clock, the first guest exits without pause. */
    bool streaming;
    struct stage stage;
    struct stream stream;
};

int rig_open(struct rig *rig, struct error *error);
/* Places all code afresh. Call it before the first block, and whenever a turn says so. */
int rig_move(struct rig *rig, struct error *error);
/* Runs BLOCK_EXITS iterations, and leaves their stamps and what each counter saw of them. */
int rig_block(struct rig *rig, struct turn turn, struct stamp *stamps, struct counts *counts,
              struct error *error);
/* The exits that surround a block of this cell, and none of its own. */
int rig_idle(struct rig *rig, uint32_t cell, struct error *error);
int rig_close(struct rig *rig, struct error *error);

/* guest.c. The guest times every block that the host cannot, whatever the site. */
int guest_time_block(struct rig *rig, struct turn turn, struct stamp *stamps, uint64_t *runs,
                     struct error *error);

/* What a site must offer for a mitigation to run on this exit. */
uint32_t exit_needs(const struct abi_exit *exit);
