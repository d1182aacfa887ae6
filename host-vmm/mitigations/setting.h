/* Where and how mitigations will run. It is read once, and then never changes. */
#pragma once

#include "guest/shared/site.h"
#include "host-vmm/host/host.h"
#include "host-vmm/image/image.h"
#include "host-vmm/kvm/config.h"
#include "host-vmm/mitigations/route.h"

struct setting {
    struct host host;
    struct image image;
    const struct site *site;
    enum route_kind ibpb_route; /* ROUTE_NONE: the first unprivileged one that works */
    bool unverified;
    struct guest_config config;
    struct cpu guest; /* what KVM offers; all zero without KVM */
    uint64_t guest_capabilities;
};
