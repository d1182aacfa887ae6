/*
 * Turns a name into code and its control. Nothing here runs that code: host-vmm/sites does, and
 * fills in what its trials showed.
 */
#pragma once

#include "host-vmm/host/host.h"
#include "host-vmm/image/image.h"
#include "host-vmm/kvm/config.h"
#include "host-vmm/mitigations/route.h"
#include "lib/method/catalogue.h"
#include "lib/method/profile.h"

/* A row's reason where no_kvm is set. The result says why once. */
#define NEEDS_KVM "it needs KVM"

/* Where and how mitigations will run. It is read once, and then never changes. */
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
    const char *stands_for; /* what auto chose, or what the name comes to on this CPU */
    const char *note;
    uint32_t needs; /* enum feature */
    uint32_t flags; /* enum sequence_flag */
    enum probe probe;
    bool is_users_own;
    bool is_inline;            /* as the site runs it */
    struct properties defines; /* of a user's file */
    const char *syntax;
    size_t instructions;    /* in a file's code; 0 if they could not be counted */
    uint32_t text_size;     /* the part of a file's code that is not data */
    struct profile profile; /* of linux */

    /* Of a barrier: its command MSR, and the routes to try, ending in ROUTE_NONE. */
    uint32_t msr;
    enum route_kind routes[ROUTE_KINDS];
    bool leaves_stibp; /* on, until its control runs */

    const char *reason; /* why it cannot run here, or NULL */
    /* From the checks: */
    bool unverified;
    struct effect_check check;
    int32_t cold_calls[EFFECT_TRIALS]; /* of a route: see effect_on_control() */
    uint64_t trial_runs;               /* so that a count from outside can be reconciled */
};

/* A mitigation that is more than a file in asm/sequences. */
struct mitigation_type {
    const char *name; /* or, with matches, a pattern for people */
    const char *summary;
    bool by_default;
    bool joins_names; /* so its names may look like those of other types, and it is asked first */
    bool (*matches)(const char *name);
    /* STATUS_UNAVAILABLE makes the message the row's reason; other failures end the run. */
    int (*resolve)(struct mitigation *mitigation, const struct environment *env);
};

/* Once in a file. */
#define MITIGATION_TYPE(...)                                                                       \
    static const struct mitigation_type own_type = {__VA_ARGS__};                                  \
    REGISTER(struct mitigation_type, mitigations, own_type)

/* registry.c */
struct catalogue_entry {
    const char *name, *summary;
    bool is_pattern, by_default;
};
enum { MAX_MITIGATIONS = 64 };
NAMED_LIST(catalogue, struct catalogue_entry);

/* Every built-in name, none first. */
struct catalogue mitigation_catalogue(const struct site *site);
/* Returns STATUS_OK for a known name even if it cannot run here: see reason. */
int mitigation_resolve(struct mitigation *mitigation, const char *name,
                       const struct environment *env);
int mitigation_resolve_as(struct mitigation *mitigation, const char *name,
                          const struct environment *env);

#define CLEARS_NOTHING "clears nothing here"

/* sequence.c. Takes a built-in sequence as the action. */
void use_sequence(struct mitigation *mitigation, const struct sequence *sequence,
                  const struct environment *env);
/* The same for a sequence whose name holds its counts. */
int use_counts(struct mitigation *mitigation, const struct name *name,
               const struct environment *env);

/* route.c. The bare sequence in ring 0; elsewhere a system call, by one of mitigation->routes. */
void use_barrier(struct mitigation *mitigation, const char *sequence, uint32_t msr,
                 const struct environment *env);
/* Sets the action and its control to that route's. Fails if the kernel lacks it. */
int use_route(struct mitigation *mitigation, enum route_kind kind, const struct environment *env);

/* fb_clear_dis.c. Why KVM would not toggle FB_CLEAR_DIS on this host, or NULL. */
const char *fb_clear_obstacle(const struct environment *env);
