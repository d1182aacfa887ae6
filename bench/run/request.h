/* What the user asked for. Zero means "not given" unless a field says otherwise. */
#pragma once

#include "host-vmm/mitigations/mitigation.h"

struct names {
    size_t count;
    const char *items[MAX_MITIGATIONS];
};

enum { MAX_LAUNCHES = 500 };

struct request {
    struct names mitigations, exits;
    const char *baseline, *guest_path;
    enum site site;
    enum route_kind ibpb_route;
    bool unverified;
    double seconds;
    uint64_t launches, seed;
    int cpu; /* negative: our choice */
    enum { SPEC_CTRL_UNTOUCHED, SPEC_CTRL_GIVEN, SPEC_CTRL_AS_HOST } spec_ctrl_mode;
    uint64_t spec_ctrl;
    const char *show; /* list */
    /* wrap */
    bool hold;
    char *const *command;
    int *command_state; /* gets its wait status, if it starts */
    /* io */
    struct names workloads, vcpus, ioeventfd;
    uint64_t depth;
    const char *qemu;
};
