/*
 * A back end makes the events that a mitigation follows: a guest's exits, a cancelled KVM_RUN or a
 * system call. Each is one file in host-vmm/backends, which ends in BACKEND().
 */
#pragma once

#include "host-vmm/image/image.h"
#include "lib/method/ledger.h"
#include "lib/method/reach.h"

/* Something that --exit can name. */
struct exit_type {
    const char *name, *summary;
    const char *aliases;  /* kvm-unit-tests' names, with spaces between; or NULL */
    const char *exitless; /* when it makes no exit, or NULL if it always makes one */
    const struct backend *backend;
    enum reach reach;
    uint32_t needs;              /* what a site must offer for a mitigation to run on it */
    struct expectation expected; /* what its counts must come to */
    uint32_t traits;             /* enum abi_exit_trait */
    bool has_second_vcpu;
    size_t index; /* for the back end's own use */
};

NAMED_LIST(exit_types, struct exit_type);

struct testbed;

/* All but list() run in a launch's own process. See testbed.h for their order. */
struct backend {
    bool needs_kvm;
    struct exit_type exits[2]; /* those that need nothing of the image */
    int (*open)(struct testbed *testbed);
    int (*block)(struct testbed *testbed, struct block_plan block_plan, struct stamp *stamps,
                 struct counts *counts);
    /* These may be NULL: */
    void (*list)(const struct image *image, struct exit_types *exits);
    int (*move)(struct testbed *testbed);
    int (*idle)(struct testbed *testbed);
    int (*close)(struct testbed *testbed);
};

#define BACKEND(...)                                                                               \
    static const struct backend backend = {__VA_ARGS__};                                           \
    REGISTER(struct backend, backends, backend)

#define EXIT_WITHOUT_VM(word, what, how_far)                                                       \
    {                                                                                              \
        .name = word, .summary = "no VM: " what, .reach = how_far, .needs = OFFERS_NO_GUEST,       \
        .expected.planned = true                                                                   \
    }

/* The exits of every back end. */
struct exit_types exit_types_list(const struct image *image);
/* By its own name, or one of kvm-unit-tests', where pci-mem and pci-io each name several. */
bool exit_is_named(const struct exit_type *exit, const char *name);
/* The first of that name. */
int exit_find(const struct exit_types *exits, const char *name, const struct exit_type **found);
