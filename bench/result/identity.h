/* What makes two results the same run, or runs on like hosts. */
#pragma once

#include "bench/result/result.h"

/* How alike two hosts are. Each level includes the one before. */
enum likeness { SAME_CPU, SAME_SETUP };

/* What decides that, for the host of one result. */
struct host_key {
    const struct kind *kind;
    const char *source;
    const char *cpu, *core_type, *microcode, *kernel, *backend, *smt;
    double family, model;
    enum flag nested;
    const char *boot_options, *vmscape;
    const char *mitigations; /* a short digest of every vulnerability file */
    const char *spec_ctrl;   /* the guest's */
    const char *guest_kernel;
};

/* The results of like hosts. */
struct host_group {
    struct host_key key;
    double number, results, tsc_hz;
    struct properties vulnerabilities;
    enum flag bhi_ctrl;

    /* Never saved: */
    struct host_group *next; /* of the same key, with another TSC rate */
    const char *file;        /* of its first result */
};

NAMED_LIST(host_groups, struct host_group *);

schema_fn host_group_schema;
typedef struct host_group host_group_schema_type;

struct host_key host_key_of(const struct result *result);
/* An interned text that is equal just when the keys are, at that level. */
const char *host_key_text(const struct host_key *key, enum likeness level);
/* The names of the fields in which the groups are not all alike. */
struct texts hosts_differ_in(const struct host_groups *groups);
/* The fields that every title has, and those that also names, or with NULL all. */
const char *host_in_words(const struct host_key *key, enum likeness level,
                          const struct texts *also);
/* Whether a cost that was measured on one can stand for the other. */
bool same_cpu_model(const struct host_key *a, const struct host_key *b);
/* The rate is measured, so its last digits move from run to run. Unknown rates differ from none. */
bool tsc_rates_differ(double a, double b);

/* Equal for copies of one run. It rests on the figures too, since older results have no run_id. */
const char *run_identity(const struct result *result);
/* The first bytes of a text's SHA-256, in hexadecimal. */
const char *short_digest(const char *text);
