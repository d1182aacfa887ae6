/* A route: the system call by which userspace has the kernel issue a barrier. */
#pragma once

#include <sys/prctl.h>

#include "lib/method/sequence.h"

enum route_kind { ROUTE_NONE, ROUTE_KVM, ROUTE_PRCTL, ROUTE_MSR, ROUTE_KINDS };

/* NULL for ROUTE_NONE. */
const char *route_name(enum route_kind kind);

/* With ROUTE_NONE, also the context of every sequence on the host. No pointer until it is bound. */
struct route {
    struct sequence_context context;
    uint64_t number, arguments[5], expected;
    uint64_t refusals; /* calls that did not return expected */
    int64_t answer;    /* of the last call */
    uint64_t payload[3];
    enum route_kind kind;
};

/* Points the call at its own payload and at the descriptor that its kind needs. */
static inline void route_bind(struct route *route, int vcpu, int msr)
{
    route->context.selector = stack_selector();
    if (route->kind == ROUTE_KVM) {
        route->arguments[0] = (uint64_t)vcpu;
        route->arguments[2] = (uintptr_t)route->payload;
    } else if (route->kind == ROUTE_MSR) {
        route->arguments[0] = (uint64_t)msr;
        route->arguments[1] = (uintptr_t)route->payload;
    }
}

/* Copies a route that is bound. */
static inline void route_copy(struct route *copy, const struct route *route)
{
    int descriptor = (int)route->arguments[0];

    *copy = *route;
    copy->refusals = 0;
    route_bind(copy, descriptor, descriptor);
}

/* After a block: PR_SPEC_DISABLE may have left STIBP on, which the next block must not pay for. */
static inline void route_restore(const struct route *route)
{
    if (route->kind == ROUTE_PRCTL)
        prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, PR_SPEC_ENABLE, 0UL, 0UL);
}
