/* What makes two results the same run, or runs on like hosts. */
#pragma once

#include "bench/result/result.h"

/* Figures are pooled only across hosts whose keys are equal. */
struct host_key {
    const char *kind, *source;
    const char *cpu, *core_type, *microcode, *kernel, *backend, *smt;
    double family, model;
    enum flag nested;
    const char *boot_options, *vmscape;
    const char *mitigations; /* a short digest of every vulnerability file */
    const char *spec_ctrl;   /* the guest's */
    const char *guest_kernel;
};

extern const struct schema host_key_schema;

struct host_key host_key_of(const struct result *result);
/* An interned text that is equal just when the keys are. */
const char *host_key_text(const struct host_key *key);
/* The rate is measured, so its last digits move from run to run. Unknown rates differ from none. */
bool tsc_rates_differ(double a, double b);

/* Equal for copies of one run. It rests on the figures too, since older results have no run_id. */
const char *run_identity(const struct result *result);
/* The first bytes of a text's SHA-256, in hexadecimal. */
const char *short_digest(const char *text);
