/* Reads saved results and other tools' output, recognised by content. */
#pragma once

#include "bench/result/rates.h"
#include "host-vmm/base/files.h"

enum { INPUT_LIMIT_MIB = 32, NESTING_LIMIT = 64 };

/* Appends the file's records to an array; a serial log of several boots has several. */
int results_read(const char *path, struct results *records, struct error *error);

/* The same from memory, which it changes. The message gives the place but not the file. */
int results_parse(struct bytes *text, struct results *records, struct error *error);

/* Exits a second, from kvm_stat's output. */

int kvm_stat_read(const char *path, struct exit_rate *rate, struct error *error);
int kvm_stat_parse(struct bytes *text, struct exit_rate *rate, struct error *error);
