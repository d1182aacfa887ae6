/* The rows of one site and exit, with the treatments and the code that they run. */
#pragma once

#include "guest/standalone/options.h"
#include "lib/method/ledger.h"
#include "lib/method/profile.h"

enum { MAX_ROWS = 65, MAX_TREATMENTS = 96, REASON_SIZE = 96 };

enum place { IN_GUEST, BEFORE_ENTRY, AFTER_EXIT, PLACES }; /* the native loop is IN_GUEST too */

/* What runs in one block. Each slot is that of a code in the table. */
struct treatment {
    uint32_t slots[PLACES];
    uint32_t spec_ctrl, guest_spec_ctrl, modes; /* on meanwhile, beside the firmware's bits */
    char reason[REASON_SIZE];                   /* why it has stopped running, or "" */
    bool miscounted;
    struct counts counts;
    uint64_t exits, writes;
};

/* A treatment against its control, by launch, in hundredths of a cycle. */
struct pair_figures {
    struct pair pair;
    uint32_t launches;
    int64_t cycles[MAX_LAUNCHES], cost[MAX_LAUNCHES], direct[MAX_LAUNCHES];
};

struct boot_row {
    char name[NAME_SIZE];
    const char *control, *stands_for, *note, *sha256;
    struct code code; /* if it is one sequence */
    uint32_t needs, flags, probe;
    uint32_t barrier_slot; /* what the effect check calls, if the flags ask for one */
    bool idle, is_inline;
    struct pair_figures *own;
    /* Further pairs follow its own: one for each step, or that among the guest's VERWs. */
    struct profile profile;
    bool weighs_toggle;
    char reason[REASON_SIZE]; /* why it cannot run, or "" */
    bool failed;              /* it ran, but not as planned */
    bool lacks_feature, unverified;
    struct effect_check check;
};

/* The status of a row that has a reason. */
static inline const char *row_trouble(const struct boot_row *row)
{
    return row->failed ? "failed" : "unavailable";
}

struct boot_table {
    const struct abi_exit *exit;
    bool is_host;
    uint32_t row_count, treatment_count, pair_count, code_count;
    struct boot_row rows[MAX_ROWS]; /* none is first, and so is its treatment */
    struct treatment treatments[MAX_TREATMENTS];
    struct pair_figures pairs[MAX_TREATMENTS];
    struct code codes[ARENA_SLOTS];
    int64_t clocks[MAX_LAUNCHES]; /* see clock_reading() */
};

/* The first codes do nothing: one for each place, and one more whose runs are not counted. */
enum { SPARE_SLOT = PLACES };

void table_open(struct boot_table *table, const struct abi_exit *exit);
/* Memory for code, which lasts as long as the table. */
uint8_t *table_room(uint32_t size);
uint32_t table_slot(struct boot_table *table, struct code code);
/* A new treatment, like none's, with the baseline's bits. */
struct treatment *table_treatment(struct boot_table *table);
/* NULL if the table has a row of that name already. */
struct boot_row *table_row(struct boot_table *table, const char *name);
/* The row's first pair is its own. */
void table_add_pair(struct boot_table *table, struct boot_row *row,
                    const struct treatment *treatment, const struct treatment *control);
