/* The parts of the boot image, which runs with no VMM. */
#pragma once

#include "guest/guest.h"
#include "guest/standalone/console.h"
#include "lib/method/catalogue.h"
#include "lib/method/ledger.h"
#include "lib/method/profile.h"

/* options.c. The boot options, and the lists of names in them. */
enum { MAX_LAUNCHES = 100, MAX_ROUNDS = 256, NAME_SIZE = 128 };

struct options {
    uint64_t launches, rounds, host_rounds, seed, tag;
    uint64_t also; /* the APIC id of a further core to measure on, or UINT64_MAX */
    uint64_t page_seconds;
    bool unverified, native, host, keeps_firmware_bits;
    const char *mitigations, *exits; /* lists, which a space ends */
    struct module sequences;
};

extern struct options options;

void options_read(const struct boot_info *boot);
/* Says what is wrong with the options, and halts. */
_Noreturn void refuse(const char *format, const char *what);
/* Copies the next name of a list, and moves past it. False at the list's end. */
bool list_next(const char **list, char name[NAME_SIZE]);
bool list_has(const char *list, const char *name);

/* machine.c. The core that the boot image runs on. */
struct boot_machine {
    bool emulated;
    char model[49];
    uint64_t tsc_hz, core_hz;
    uint64_t spec_ctrl; /* as the firmware left it */
    struct firmware_state firmware;
    struct step baseline; /* the bits that Linux leaves on, unless the options say otherwise */
    const char *profile_warning;
    uint32_t tsc_step, apic_id;
    const char *lfence;
    bool counts_smis, at_base_clock;
};

extern struct boot_machine machine;

/* Describes the core that it runs on, and prepares it. */
void machine_describe(void);
/* Sets SPEC_CTRL and the modes to the firmware's, with these bits on. False if the CPU refuses. */
bool machine_set_bits(uint32_t spec_ctrl, uint32_t modes);
/* TSC cycles for CLOCK_CYCLES of the core's, in hundredths. */
int64_t clock_reading(void);
/* The real-time clock as the decimal number YYMMDDhhmmss, which is nonsense if there is none. */
uint64_t wall_clock(void);
/* System management interrupts so far, where the CPU counts them. */
uint64_t smi_count(void);

/* table.c. The rows of one site and exit, with the treatments and the code that they run. */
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

/* catalogue.c. Adds the rows that the options name. */
void rows_choose(struct boot_table *table);

/* own_code.c. Finds a user's sequence among those that `make iso` packed. Gives its SHA-256, or
 * NULL. */
const char *own_code_find(const char *name, struct code *code);

/* steps.c. The rows that only the host site has. */
/*
 * Adds the row of that name, or with NULL all of them, if the table is the host site's. False if
 * there is no such row.
 */
bool host_rows_add(struct boot_table *table, const char *name);
/* For a row that weighs the toggle. Returns the number of launches. */
uint32_t toggle_savings(const struct boot_row *row, int64_t savings[MAX_LAUNCHES]);

/* measure.c. Tries a table's rows, and times them. */
void rows_check(struct boot_table *table);
void rows_measure(struct boot_table *table);

/* log.c. The records for `vmm report`. */
void log_begin(void);
void log_table(const struct boot_table *table);
void log_hypervisor(void);
void log_warning(const char *text);
void log_end(int restored);
/* The same on every core, so that their results count as one boot. */
uint64_t boot_id(void);

/* summary.c. The result for whoever is watching. */
void summary_header(void);
void summary_warn(const char *text);
void summary_table(const struct boot_table *table);
_Noreturn void summary_show(void);

/* cores.c. Measuring on a second core. */
/* Runs job on one core of the other type, or on the one that the options name. */
void run_on_another_core(void (*job)(void));
/* The further CPU is the other thread of the first core, which spins meanwhile. */
extern bool shares_first_core;
