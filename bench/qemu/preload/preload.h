/* Our side of the preloaded library. Both it and the shared memory are nameless files. */
#pragma once

#include "bench/measure/plan.h"
#include "bench/qemu/preload/shared.h"

struct preload {
    struct preload_shared *shared;
    int shared_fd, library_fd;
    pid_t owner;
};

int preload_open(struct preload *preload, const struct action *actions, size_t count,
                 uint64_t seed);
/* Hands the treatments to the preloaded library. The caller closes preload, even on failure. */
int plan_preload(const struct plan *plan, const struct pair *pairs, uint64_t seed,
                 struct preload *preload);
void preload_close(struct preload *preload);

/* Sets the environment so that programs started from here load the library. */
void preload_export(const struct preload *preload);

size_t preload_threads(const struct preload *preload);

/* Exits and runs on all threads. reason may be PRELOAD_REASONS, for all of them. */
struct counts preload_counts(const struct preload *preload, size_t reason, size_t treatment);

/* KVM's own count of the returns of KVM_RUN on all threads of our child; 0 if it has none. */
uint64_t preload_kvm_returns(const struct preload *preload, pid_t program);
/* Fails if the library gave up, or if the kernel refused the treatment's route. */
int preload_check(const struct preload *preload, size_t treatment);
