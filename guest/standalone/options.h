/* The boot options, and the lists of names in them. */
#pragma once

#include "guest/guest.h"
#include "guest/standalone/console.h"
#include "lib/method/catalogue.h"

enum { MAX_LAUNCHES = 100, MAX_ROUNDS = 256, NAME_SIZE = 128 };

struct options {
    uint64_t launches, rounds, host_rounds, seed, tag;
    uint64_t also; /* the APIC id of a further core to measure on, or UINT64_MAX */
    uint64_t page_seconds;
    bool unverified, native, host, keeps_firmware_bits;
    const char *mitigations, *exits; /* lists, which a space ends */
    struct module sequences;
};

extern struct options options;

void options_read(const struct boot_info *boot);
/* Says what is wrong with the options, and halts. */
_Noreturn void refuse(const char *format, const char *what);
/* Copies the next name of a list, and moves past it. False at the list's end. */
bool list_next(const char **list, char name[NAME_SIZE]);
bool list_has(const char *list, const char *name);
bool is_named(const char *a, const char *b);
