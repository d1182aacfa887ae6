/*
 * With no VMM, the image times each sequence in a bare loop (the native site), and then around the
 * exits of a guest of its own (the host site). Each of those is one table.
 */
#pragma once

#include "guest/hypervisor/hypervisor.h"
#include "guest/shared/ledger.h"
#include "guest/shared/profile.h"
#include "guest/standalone/console.h"

enum {
    MAX_ROWS = 65,
    MAX_TREATMENTS = 96,
    MAX_LAUNCHES = 100,
    MAX_ROUNDS = 256,
    NAME_SIZE = 128,
    REASON_SIZE = 96
};

struct options {
    uint64_t launches, rounds, host_rounds, seed, tag;
    uint64_t also; /* the APIC id of a further core to measure on, or UINT64_MAX */
    bool unverified, native, host;
    const char *mitigations, *exits; /* lists, which a space ends */
    struct module sequences;
};

struct boot_machine {
    bool emulated;
    char model[49];
    uint64_t microcode, tsc_hz, core_hz, capabilities, spec_ctrl;
    uint32_t tsc_step, apic_id;
    const char *lfence;
    bool counts_smis, at_base_clock;
};

enum place { IN_GUEST, BEFORE_ENTRY, AFTER_EXIT, PLACES }; /* the native loop is IN_GUEST too */

/* What runs in one block. Each slot is that of a code in the table. */
struct treatment {
    uint32_t slots[PLACES];
    uint32_t spec_ctrl, guest_spec_ctrl, efer; /* bits that are on meanwhile */
    char reason[REASON_SIZE];                  /* why it has stopped running, or "" */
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
    const char *control, *note, *sha256;
    struct code code; /* if it is a user's own */
    uint32_t needs, flags, probe;
    uint32_t barrier_slot; /* what the effect check calls, if the flags ask for one */
    bool idle;
    struct pair_figures *own;
    /* Further pairs follow its own: one for each step, or that among the guest's VERWs. */
    struct profile profile;
    bool weighs_toggle;
    char reason[REASON_SIZE]; /* why it cannot run, or "" */
    bool failed;              /* it ran, but not as planned */
    bool checked, unverified;
    enum effect_verdict verdict;
    struct effect effect;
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
};

/* The first codes do nothing: one for each place, and one more whose runs are not counted. */
enum { SPARE_SLOT = PLACES };

extern struct options options;
extern struct boot_machine machine;

/* options.c */
void options_read(const struct boot_info *boot);
/* Says what is wrong with the options, and halts. */
_Noreturn void refuse(const char *format, const char *what);
/* Copies the next name of a list, and moves past it. False at the list's end. */
bool list_next(const char **list, char name[NAME_SIZE]);
bool list_has(const char *list, const char *name);
/* What follows the prefix, or NULL. */
const char *after_prefix(const char *text, const char *prefix);
bool is_named(const char *a, const char *b);

/* machine.c. Describes the core that it runs on, and prepares it. */
void machine_describe(void);
/* System management interrupts so far, where the CPU counts them. */
uint64_t smi_count(void);

/* cores.c. Runs job on one core of the other type, or on the one that the options name. */
void run_on_another_core(const struct boot_info *boot, void (*job)(void));

/* table.c */
void table_open(struct boot_table *table, const struct abi_exit *exit);
/* Memory for code, which lasts as long as the table. */
uint8_t *table_room(uint32_t size);
uint32_t table_slot(struct boot_table *table, struct code code);
/* A new treatment, like none's. */
struct treatment *table_treatment(struct boot_table *table);
/* NULL if the table has a row of that name already. */
struct boot_row *table_row(struct boot_table *table, const char *name);
/* The row's first pair is its own. */
void table_add_pair(struct boot_table *table, struct boot_row *row,
                    const struct treatment *treatment, const struct treatment *control);

/* catalogue.c. Adds the rows that the options name. */
void rows_choose(struct boot_table *table);
/* steps.c. The rows that only the host site has. name is one of HOST_ROWS. */
void host_row_add(struct boot_table *table, const char *name);
#define HOST_ROWS "spec-ctrl-same,spec-ctrl-switch,fb-clear-dis,ibrs,stibp,bhi-dis-s,linux"
/* For a row that weighs the toggle. Returns the number of launches. */
uint32_t toggle_savings(const struct boot_row *row, int64_t savings[MAX_LAUNCHES]);
/* own_code.c. Finds a user's sequence among those that `make iso` packed. */
bool own_code_find(const char *name, struct boot_row *row);

/* measure.c */
void rows_check(struct boot_table *table);
void rows_measure(struct boot_table *table);

/* log.c. The records for `vmm report`. */
void log_begin(void);
void log_table(const struct boot_table *table);
void log_hypervisor(void);
void log_warning(const char *text);
void log_end(int restored);

/* summary.c. The result for whoever is watching. */
void summary_header(void);
void summary_warn(const char *text);
void summary_table(const struct boot_table *table);
_Noreturn void summary_show(void);
