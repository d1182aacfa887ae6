/* Writes a record so that a failure leaves any earlier file as it was. */
#pragma once

#include "bench/result/result.h"

void result_write(const struct result *result, FILE *out);

/* Finds out, before any work is done, whether result_save() could write there. */
int save_check(const char *path);
int result_save(const struct result *result, const char *path);
int bytes_save(struct bytes bytes, const char *path);
