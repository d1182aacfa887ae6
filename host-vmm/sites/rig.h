/*
 * One launch of one exit, on that exit's back end. For child processes only.
 *
 * Fill in the first part, call rig_open(), then rig_block() for each turn, then rig_close().
 */
#pragma once

#include "host-vmm/sites/backend.h"
#include "host-vmm/sites/hot_loop.h"
#include "host-vmm/sites/stage.h"

struct rig {
    const struct setting *setting;
    const struct guest_config *config; /* of the guest that all sequences share */
    const struct exit_type *exit;
    const struct action *cells;
    const bool *in_play;
    const bool *own_guest; /* the cell is a guest configuration, in a VM of its own */
    uint32_t cell_count;
    int cpu;
    uint64_t random;

    void *state; /* the back end's, which lasts until the process ends */
    struct stage stage;
    struct hot_loop loop; /* without code unless the host holds the clock */
};

int rig_open(struct rig *rig, struct error *error);
/* Places all code afresh. Call it before the first block, and whenever a turn says so. */
int rig_move(struct rig *rig, struct error *error);
/* Runs BLOCK_EXITS iterations, and leaves their stamps and what each counter saw of them. */
int rig_block(struct rig *rig, struct turn turn, struct stamp *stamps, struct counts *counts,
              struct error *error);
/* The exits that surround a block of the baseline, and none of its own. */
int rig_idle(struct rig *rig, struct error *error);
int rig_close(struct rig *rig, struct error *error);

/* For a back end: makes the cells callable in this process, after each event of that loop. */
int rig_open_loop(struct rig *rig, struct hot_loop loop, struct error *error);
/* Runs one block of that loop and counts the mitigation's runs. Returns the events that it saw. */
uint32_t rig_run_loop(struct rig *rig, struct turn turn, struct stamp *stamps, uint64_t *runs);
