/* Writes a record so that a failure leaves any earlier file as it was. */
#pragma once

#include <stdio.h>

#include "bench/result/record.h"

void record_write(const json_t *record, FILE *out);

/* Finds out, before any work is done, whether record_save() could write there. */
int save_check(const char *path, struct error *error);
int record_save(const json_t *record, const char *path, struct error *error);
