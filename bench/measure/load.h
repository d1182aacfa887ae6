/* Loads the results that a command names, and gives them their figures. */
#pragma once

#include "bench/result/result.h"

/* Appends the file's results, each with its figures. */
int results_load(const char *path, struct results *results, struct error *error);
/* The same for measurements that are kept together. It lets their saved documents go. */
int measurements_load(const char *path, struct results *results, struct error *error);
/* Appends the measurements in the files whose names match the shell pattern. */
int folder_load(const char *folder, const char *pattern, struct results *results,
                struct error *error);
