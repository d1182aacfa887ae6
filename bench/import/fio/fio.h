/* One of fio's reports, whether it was JSON or text. */
#pragma once

#include "bench/import/readers.h"

enum { FIO_READ, FIO_WRITE, FIO_TRIM, FIO_MIXED, FIO_DIRECTIONS };

extern const char *const fio_directions[FIO_DIRECTIONS];

struct fio_job {
    const char *name;
    double stage; /* jobs of one stage ran at the same time */
    double error;
    double clones; /* that its figures cover, if its options do not say */
    double iops[FIO_DIRECTIONS], milliseconds[FIO_DIRECTIONS];
    const char *options; /* those that make it another workload, or NULL if unknown */
    const char *files;   /* that it used, or NULL if unknown */
    const char *limits;  /* on its rate, or NULL */
};

NAMED_LIST(fio_report, struct fio_job);

/* The four options that both forms state, in one spelling. */
const char *fio_options(const char *pattern, const char *block_size, const char *engine,
                        const char *depth);
/* How long its jobs have run: those of a stage together, and the stages one after another. */
double fio_busy_ms(const struct fio_report *report);
/* Adds a final report's runs, and empties it. */
int fio_add_report(struct import *import, struct fio_report *report);
