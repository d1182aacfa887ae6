/* Reads saved results and other tools' output, recognised by content. */
#pragma once

#include "bench/explain/records/rates.h"
#include "bench/explain/watch/qmp_message.h"
#include "lib/base/files.h"

enum { INPUT_LIMIT_MIB = 32, NESTING_LIMIT = 64, ROW_LIMIT = 5000 };

/* Appends the file's records to an array; a serial log of several boots has several. */
int results_read(const char *path, struct results *records, struct error *error);
/* The same from memory, which it changes. The message gives the place but not the file. */
int results_parse(struct bytes *text, struct results *records, struct error *error);

/*
 * Appends the exit rates that a file holds. If it holds saved results instead, they go to records.
 * seconds is the time that the file covers, for one that does not say; or 0.
 */
int rates_read(const char *path, double seconds, struct exit_rates *rates, struct results *records,
               struct error *error);
int rates_parse(struct bytes *text, double seconds, struct exit_rates *rates,
                struct results *records, struct error *error);
/* rates/qmp.c and rates/domstats.c. Each appends the vCPUs that have a count of returns. */
struct qmp_message qmp_parse(const char *line, struct vcpu_list *vcpus);
void domstats_parse(char *text, struct vcpu_list *vcpus);
