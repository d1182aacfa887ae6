/* What the commands that run something have in common. Zero means "not given". */
#pragma once

#include "host-vmm/mitigations/route.h"
#include "lib/base/base.h"

enum { MAX_LAUNCHES = 500 };

struct spec_ctrl_request {
    enum { SPEC_CTRL_UNTOUCHED, SPEC_CTRL_GIVEN, SPEC_CTRL_AS_HOST } mode;
    uint64_t value;
};

/* A number of cycles, or a percentage. */
struct amount {
    bool given, is_percent;
    double value;
};

struct request {
    struct texts mitigations, counters;
    struct amount precision;
    const char *baseline, *label, *guest_path;
    const struct site *site;
    enum route_kind ibpb_route;
    enum probe probe;
    bool unverified;
    double seconds;
    bool waits_for_quiet; /* although seconds is set */
    uint64_t launches, seed;
    int cpu; /* negative: our choice */
    struct spec_ctrl_request spec_ctrl;
};
