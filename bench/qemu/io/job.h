/* What `io` runs: for each launch a fresh QEMU, its devices, and one of two guests. */
#pragma once

#include "bench/measure/launches.h"
#include "bench/qemu/machine/machine.h"

/* What a source's self points to, in shared memory. */
struct io_source {
    struct io_case what;
    /* Over all launches: */
    uint64_t sent, received;     /* of our own guest */
    double seconds[ARENA_SLOTS]; /* of Linux's runs, by treatment */
    uint64_t user_exits[ARENA_SLOTS];
    uint64_t miscounts; /* runs that were made again because their counts disagreed */
    bool has_statistics;
};

enum { MAX_CASES = 160 };

/* In shared memory. */
struct io_job {
    struct session *session;
    const struct io_guest *guest;
    const char *kernel, *modules; /* as the user named them, or NULL */
    size_t count;
    struct source sources[MAX_CASES];
    struct io_source cases[MAX_CASES];
};

struct io_guest {
    const char *name;
    const struct workload *workloads; /* ending in one without a name */
    bool is_linux;
    int (*check)(struct io_job *job); /* before anything runs; may be NULL */
    void (*prepare)(struct source *source, struct subject *subject, const struct io_case *what);
    int (*run)(struct io_job *job);
};

extern const struct io_guest builtin_io_guest, linux_io_guest;

int io_job_run(struct io_job *job, const char *qemu);
/* For struct subject: the rates that follow from a launch's cycles an operation. */
void io_derive(const struct subject *subject, size_t entry, struct series *launches);
