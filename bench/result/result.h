/*
 * What a command finds: the host, the method, and its rows (docs/result-format.md).
 *
 * A kind of result whose rows are no measurements describes its own structure, and puts it in body.
 * Only convert.c turns a result into JSON and back.
 */
#pragma once

#include "bench/result/row.h"
#include "lib/method/version.h"

enum { FORMAT_VERSION = 1 };

#define SOFTWARE_KVM_WARNING "This is a software KVM (PVM), so this is not a hardware result."
#define SHARED_CORE_WARNING "The core's other thread was busy, which makes most costs higher."

struct call;
struct result;
struct results;

enum kind_trait {
    KIND_IS_MEASURED = 1 << 0,   /* its rows are measurements, and no checks or derived figures */
    KIND_HAS_OWN_ROWS = 1 << 1,  /* its rows are of another type, and stand in its body */
    KIND_HAS_OWN_EXITS = 1 << 2, /* they are not those of our own VMM, even where named alike */
    KIND_HAS_COSTS = 1 << 3,     /* that an estimate can use */
    KIND_IS_DERIVED = 1 << 4,    /* it can be made again, from files or at once */
    KIND_IS_OF_REAL_VMM = 1 << 5,
    KIND_IS_POOLED = 1 << 6, /* each row sums up rows of other results */
};

/* Each registers itself with KIND(), and has a view (bench/report/view.h). It needs a name. */
struct kind {
    const char *name;
    uint32_t traits;
    schema_fn *body;    /* the fields that it adds to a result */
    schema_fn *own_row; /* and those that it adds to each row */
    /* Works out what an older release did not save. */
    void (*migrate)(struct result *result);
    /* For a kind that is derived in some results, and measured in others. */
    bool (*is_only_copy)(const struct result *result);
    /* Replaces the last of the results, which has just been read, by those that it holds. */
    void (*unpack)(struct results *results);
    /* Makes one result of this kind from those, and from the files of the operands from next on. */
    int (*combine)(struct call *call, struct results *results, size_t next);
};

#define KIND(variable, ...)                                                                        \
    const struct kind variable = {__VA_ARGS__};                                                    \
    REGISTER(struct kind, kinds, variable)

/* The readers make these. The first has no name in its record; the last is of a later release. */
extern const struct kind unstated_kind, measure_kind, standalone_kind, import_kind, foreign_kind;

const struct kind *kind_named(const char *name) __attribute__((returns_nonnull));

struct host_record {
    const char *backend, *kvm_module;
    const char *kvm_unavailable; /* why no guest could run */
    enum flag nested, hybrid;
    const char *cpu, *vendor, *microcode, *core_type, *kernel, *boot_options;
    const char *kernel_build, *other_boot_options; /* digests of `uname -v`, and of the rest */
    double family, model, stepping;
    int64_t cpu_number, numa_node;
    const char *smt, *governor, *turbo, *clocksource;
    double tsc_hz, tsc_step, core_hz;
    struct texts features;
    struct properties vulnerabilities, kvm_parameters;
    const char *lfence; /* on bare metal: what makes it serialise */
    const char *spec_ctrl, *spec_ctrl_source;
};

struct guest_record {
    double abi;
    const char *clock, *spec_ctrl;
    const char *kernel; /* the release of a Linux guest */
    enum flag spec_ctrl_written;
};

struct method {
    int64_t seed, launches, lost_launches, block_exits, block_warm_up, batches, vcpu_threads;
    double seconds;
    double spent_seconds;    /* in launches; never saved */
    double waited_seconds;   /* beyond the budget, for the core to be alone */
    int64_t miscounted_runs; /* of a Linux guest */
    int64_t second_cpu;      /* of an exit's second vCPU */
    const char *other_cpus;  /* that io leaves to QEMU's threads and its own */
    const char *interval_basis;
    double precision;
    const char *precision_unit;
    enum flag hold, precision_met;
};

/* The round trip of tcp-loopback before the first barrier of a run, and after the last. */
struct lasting_effect {
    struct interval before, after;
    enum unit unit;
};

/* The effect check on the kernel's own barrier, in cycles for the trained jumps. */
struct barrier_record {
    const char *reported;
    enum effect_verdict effect;
    double after_exit, after_cancelled, untrained;
};

struct result {
    const struct kind *kind;
    const char *tool_version;
    const char *run_id, *boot_id, *time;
    const char *label;     /* the user's name for the run, such as a commit */
    const char *source;    /* the tool whose output this is, if not ours */
    double lines_left_out; /* of that output */
    enum flag functional_only;
    bool partial;
    bool lacks_verdict; /* its runs were unsound; never saved */
    bool is_in_folder;  /* check or ab has kept this run in its folder, so this is a copy */
    struct texts warnings;
    struct host_record host;
    struct guest_record guest;
    struct method method;
    struct texts command;
    const char *baseline;
    struct lasting_effect tcp_loopback;
    struct barrier_record kernel_barrier;
    struct interval plain_without_barrier; /* of outl, in the unit of the quoted figures */
    struct properties root;                /* the controls of the boot image's VMX or SVM root */
    struct series cpus; /* those that were measured on, if it was more than one */
    struct rows rows;
    struct region *row_memory; /* NULL in a result that was read inside another */

    void *body; /* the fields that its kind adds */

    /* Of a result that was read: */
    const char *file;
    struct json_t *document; /* as it was saved, with any fields that this release does not know */
};

NAMED_LIST(results, struct result *);

schema_fn result_schema, host_schema, guest_schema;
typedef struct result result_schema_type;

struct result *result_new(const struct kind *kind) __attribute__((returns_nonnull));
struct row *result_add_row(struct result *result) __attribute__((returns_nonnull));
/* Keeps ten thousand results small. The document that it was read from goes too. */
void result_drop_rows(struct result *result);

bool host_is_amd(const struct host_record *host);
bool result_is(const struct result *result, enum kind_trait trait);
/* Refuses a kind of result that has no measurements to combine with others. */
int require_measured(const struct result *result);
/* The row of that mitigation on the same exit or workload, or NULL. */
struct row *result_sibling(const struct result *result, const struct row *row,
                           const char *mitigation);
/* Adds a warning unless the result has it already. */
void result_warn(struct result *result, const char *format, ...) PRINTF(2, 3);
/* Marks figures that say nothing about hardware, and warns with why. */
void result_mark_functional(struct result *result, const char *why);
/* Passes on what a reader must know of a source: its warnings, and whether it was emulated. */
void result_inherit(struct result *result, const struct result *source);
/* A unit's name in results, as people read it. */
const char *unit_in_words(const char *name);
/* How many of that unit there are in a second, or NAN. */
double unit_hz(const struct host_record *host, enum unit unit);

/* json.c. Lets go of the document that it was read from. */
void result_drop_document(struct result *result);
/* convert.c */
struct result *result_copy(const struct result *result);
