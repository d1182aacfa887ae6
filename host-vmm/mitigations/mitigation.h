/* Turns a name into something that has been tried and can be timed, with its control. */
#pragma once

#include "host-vmm/base/child.h"
#include "host-vmm/host/host.h"
#include "host-vmm/kvm/machine.h"
#include "host-vmm/mitigations/route.h"

enum site { SITE_VMM, SITE_GUEST };

/* Where and how mitigations will run. */
struct setting {
    struct host host;
    struct image image;
    enum site site;
    enum route_kind ibpb_route; /* ROUTE_NONE: the first unprivileged one that works */
    bool unverified;
    struct guest_config config;
    struct cpu guest; /* what KVM offers; all zero without KVM */
    uint64_t guest_capabilities;
};

/* One side of a comparison: what runs after each exit, in which guest. */
struct action {
    struct code code;
    struct route route;
    struct guest_config config;
    struct code probe_code; /* if set, direct rounds time this instead of code */
};

enum mitigation_kind {
    MITIGATION_SEQUENCE,
    MITIGATION_ROUTE,
    MITIGATION_CONFIG, /* KVM does the work, because of how the guest is set up */
};

struct mitigation {
    const char *name;
    enum mitigation_kind kind;
    struct action action, control;
    const char *control_name;
    const char *stands_for; /* what auto chose */
    const char *route_name;
    uint32_t flags; /* enum sequence_flag */
    enum probe probe;
    bool from_file;
    uint32_t text_size; /* the part of a file's code that is not data */
    bool available;
    char reason[1024], note[512];
    /* From the effect check of a gated mitigation: */
    bool checked, unverified;
    enum effect_verdict verdict;
    struct effect effect;
    uint64_t trial_runs; /* runs before measuring, so that an outside count can be reconciled */
    void *owned;
};

/* A mitigation that is more than a file in asm/sequences. */
struct mitigation_type {
    const char *name; /* or, with matches, a pattern for people */
    const char *summary;
    bool by_default;
    bool (*matches)(const char *name);
    /* STATUS_UNAVAILABLE makes the message the row's reason; other failures end the run. */
    int (*resolve)(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error);
};

/* Pointers, because a sanitiser pads structures and would break the section's stride. */
#define MITIGATION_TYPE(...)                                                                       \
    static const struct mitigation_type type = {__VA_ARGS__};                                      \
    static const struct mitigation_type *const registered                                          \
        __attribute__((used, section("mitigations"))) = &type

/* registry.c */
struct catalogue_entry {
    const char *name, *summary;
    bool is_pattern, by_default;
};

enum { MAX_MITIGATIONS = 64 };

/* Every built-in name, none first, in room for MAX_MITIGATIONS. */
size_t mitigation_catalogue(enum site site, struct catalogue_entry *entries);

/* Returns STATUS_OK for a known name even if it cannot run here: see available and reason. */
int mitigation_resolve(struct mitigation *mitigation, const char *name,
                       const struct setting *setting, struct error *error);
int mitigation_resolve_as(struct mitigation *mitigation, const char *name,
                          const struct setting *setting, struct error *error);
void mitigation_release(struct mitigation *mitigation);

/* sequence.c. Take a built-in sequence as the action; try action.code where it will run. */
void sequence_adopt(struct mitigation *mitigation, const struct sequence *sequence,
                    const struct setting *setting);
int sequence_resolve(struct mitigation *mitigation, const struct sequence *sequence,
                     const struct setting *setting, struct error *error);

/* route.c. Uses the first of the routes, ending in ROUTE_NONE, that shows the command's effect. */
int route_choose(struct mitigation *mitigation, const char *sequence, uint32_t msr,
                 const enum route_kind *kinds, const struct setting *setting, struct error *error);

/* trial.c. Each works in a child process. */
int trial_run(struct mitigation *mitigation, const struct setting *setting, struct error *error);
int trial_effect(struct mitigation *mitigation, const struct setting *setting, struct error *error);
int trial_config(const struct guest_config *config, const struct setting *setting,
                 struct error *error);

/* Whether the effect check's outcome allows a figure, which it may mark as unverified. */
int effect_gate(struct mitigation *mitigation, const struct setting *setting, struct error *error);

/* fb_clear_dis.c. Why KVM would not toggle FB_CLEAR_DIS on this host, or NULL. */
const char *fb_clear_obstacle(const struct host *host, uint64_t guest_capabilities);
