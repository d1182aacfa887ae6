/* Where and how mitigations will run. It is read once, and then never changes. */
#pragma once

#include "host-vmm/host/host.h"
#include "host-vmm/image/image.h"
#include "host-vmm/kvm/config.h"
#include "host-vmm/mitigations/route.h"

/* A row's reason where no_kvm is set. The result says why once. */
#define NEEDS_KVM "it needs KVM"

struct environment {
    struct host host;
    struct image image;
    const struct site *site;
    enum route_kind ibpb_route; /* ROUTE_NONE: the first unprivileged one that works */
    bool unverified;
    double retry_seconds; /* for an effect check that cannot tell */
    const char *no_kvm;   /* why KVM cannot be used, with the remedy; or NULL */
    bool uses_kvm;        /* it can be, and the run is not just of exits that need no VM */
    struct guest_config config;
    struct cpu guest; /* what KVM offers; all zero without KVM */
    uint64_t guest_capabilities;
};
