/* Reads saved results and other tools' output, recognised by content. */
#pragma once

#include "bench/result/record.h"
#include "host-vmm/base/files.h"

enum { INPUT_LIMIT_MIB = 32, NESTING_LIMIT = 64 };

/* Appends the file's records to an array; a serial log of several boots has several. */
int results_read(const char *path, json_t *records, struct error *error);

/* The same from memory, which it changes. The message gives the place but not the file. */
int results_parse(struct bytes *text, json_t *records, struct error *error);

/* Exits a second, from kvm_stat's output. */
struct exit_rate {
    double mean, peak, seconds;
    bool is_total; /* of all exits, because it did not count those to userspace */
};

int kvm_stat_read(const char *path, struct exit_rate *rate, struct error *error);
int kvm_stat_parse(struct bytes *text, struct exit_rate *rate, struct error *error);
