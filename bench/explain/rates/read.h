/* Reads the rates of exits that other tools have counted. */
#pragma once

#include "bench/explain/records/rates.h"
#include "bench/explain/watch/qmp_message.h"

/*
 * Appends the exit rates that a file holds. If it holds saved results instead, they go to records.
 * seconds is the time that the file covers, for one that does not say; or 0.
 */
int rates_read(const char *path, double seconds, struct exit_rates *rates, struct results *records,
               struct error *error);
int rates_parse(struct bytes *text, double seconds, struct exit_rates *rates,
                struct results *records, struct error *error);
/* qmp.c and domstats.c. Each appends the vCPUs that have a count of returns. */
struct qmp_message qmp_parse(const char *line, struct vcpu_list *vcpus);
void domstats_parse(char *text, struct vcpu_list *vcpus);
