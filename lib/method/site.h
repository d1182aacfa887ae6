/* The places where a mitigation can run, by what each of them offers. */
#pragma once

#include "lib/method/base.h"

enum site_offer {
    OFFERS_RING0 = 1 << 0,
    OFFERS_REAL_MSRS = 1 << 1,    /* those that KVM hides from guests */
    OFFERS_GUEST_CONFIG = 1 << 2, /* we set the guest up ourselves */
    OFFERS_KERNEL_EXITS = 1 << 3, /* it runs on exits that never reach userspace */
    OFFERS_NO_EXIT = 1 << 4,      /* it runs even in the loop that makes no exit */
    OFFERS_GUEST_CPU = 1 << 5,    /* it sees the CPU as KVM shows it to guests */
    OFFERS_NO_GUEST = 1 << 6,     /* it runs even where no guest is entered */
};

struct site {
    const char *name;
    const char *label; /* in results, where two sites may share one */
    uint32_t offers;
};

/* NULL if there is none of that name. */
const struct site *site_find(const char *name);
/* Why something that needs these offers cannot run at the site, or NULL. */
const char *site_refuses(const struct site *site, uint32_t needs);
