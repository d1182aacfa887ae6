/* How this program runs code at a site (lib/method/site.c). One file a site. */
#pragma once

#include "host-vmm/mitigations/mitigation.h"

enum { SIDE_ACTION, SIDE_CONTROL, SIDES, TRIAL_CALLS = 3 };

/* A few calls of a mitigation and its control, in a throwaway process. In shared memory. */
struct trial {
    const struct environment *env;
    const struct site *site;
    struct action sides[SIDES];
    enum probe probe; /* of the effect check, or PROBE_NONE for none */
    /* Out: */
    struct effect effect;
    int32_t cold_calls[EFFECT_TRIALS];
    uint64_t runs;
};

struct site_driver {
    const char *site;
    int (*try)(struct trial *trial);
    bool is_option; /* --site can name it */
};

#define SITE_DRIVER(name, ...)                                                                     \
    static const struct site_driver name##_driver = {#name, __VA_ARGS__};                          \
    REGISTER(struct site_driver, site_drivers, name##_driver)

/* trial.c. NULL for a site that only the boot image has. */
const struct site_driver *site_driver(const struct site *site);
/* For a driver's trial: what trial_call() answered, as a status. */
int trial_check_registers(uint32_t answer);
/* Each works in a child process. The first fills in the effect if it is given a probe. */
int trial_run(struct mitigation *mitigation, const struct site *site, enum probe probe,
              const struct environment *env);
int trial_config(const struct guest_config *config, const struct environment *env);

/* kernel_barrier.c. The effect check of a real exit, with a cancelled one as its control. */
int trial_kernel_barrier(const struct environment *env, struct effect *effect);

/* check.c. Resolves a name and tries it at the environment's site. See mitigation_resolve(). */
int mitigation_prepare(struct mitigation *mitigation, const char *name,
                       const struct environment *env);
