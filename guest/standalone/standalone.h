/* With no VMM there are no exits: each sequence is timed natively in the bare loop. */
#pragma once

#include "guest/guest.h"
#include "guest/shared/ledger.h"
#include "guest/standalone/console.h"

enum { MAX_ROWS = 65, MAX_LAUNCHES = 100, MAX_ROUNDS = 256 };

/* Figures are in hundredths of a cycle. */
struct row {
    const struct sequence *sequence;
    char reason[64]; /* why it cannot run, or "" */
    bool checked, unverified;
    enum effect_verdict verdict;
    struct effect effect;
    struct counts counts;
    int64_t cycles[MAX_LAUNCHES], cost[MAX_LAUNCHES], direct[MAX_LAUNCHES];
};

struct session {
    uint64_t launches, rounds, seed;
    bool unverified, emulated;
    char model[49];
    uint64_t microcode, tsc_hz;
    uint32_t tsc_step, count;
    struct row rows[MAX_ROWS]; /* none is first */
};

/* standalone.c. Says what is wrong with the options, and halts. */
_Noreturn void refuse(const char *what);

/* machine.c */
void machine_describe(struct session *session);

/* measure.c */
void rows_vet(struct session *session);
void rows_measure(struct session *session);

/* report.c */
void report_header(const struct session *session);
void report_table(const struct session *session);
void report_records(const struct session *session);
