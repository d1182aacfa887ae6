/*
 * One launch of one exit, on that exit's back end. For child processes only.
 *
 * Fill in the first part, call testbed_open(), then testbed_block() for each turn, then
 * testbed_close().
 */
#pragma once

#include "host-vmm/sites/backend.h"
#include "host-vmm/sites/hot_loop.h"

struct testbed {
    const struct environment *env;
    const struct guest_config *config; /* of the guest that all sequences share */
    const struct exit_type *exit;
    const struct action *treatments;
    const bool *in_play;
    const bool *own_guest; /* the treatment needs a guest that is set up otherwise */
    uint32_t treatment_count;
    int cpu;
    uint64_t random;

    void *state; /* the back end's, which lasts until the process ends */
    struct code_area area;
    struct hot_loop loop; /* without code unless the host holds the clock */
    /* While it is set, this action runs in place of the block's own during the warm-up. */
    struct lead {
        bool is_set, leaves_stibp;
        uint32_t action;
        uint64_t runs;
    } lead;
};

int testbed_open(struct testbed *testbed);
/* Places all code afresh. Call it before the first block, and whenever a turn says so. */
int testbed_move(struct testbed *testbed);
/* Runs BLOCK_EXITS iterations, and leaves their stamps and what each counter saw of them. */
int testbed_block(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                  struct counts *counts);
/* The exits that surround a block of the baseline, and none of its own. */
int testbed_idle(struct testbed *testbed);
int testbed_close(struct testbed *testbed);

/* For a back end: makes the treatments callable in this process, after each event of that loop. */
int testbed_open_loop(struct testbed *testbed, struct hot_loop loop);
/* The same for a back end with no VM, and its whole block(). */
int testbed_open_process(struct testbed *testbed, struct hot_loop loop);
int testbed_process_block(struct testbed *testbed, struct block_plan block_plan,
                          struct stamp *stamps, struct counts *counts);
/* Runs one block of that loop and counts the mitigation's runs. Returns the events that it saw. */
uint32_t testbed_run_loop(struct testbed *testbed, struct block_plan block_plan,
                          struct stamp *stamps, uint64_t *runs);
