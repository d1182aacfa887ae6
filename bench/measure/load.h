/* Loads the results that a command names, and gives them their figures. */
#pragma once

#include "bench/result/result.h"

/* Gives a log or another tool's output its figures and verdicts. A saved result gains only what it
 * lacks. */
void summarise_loaded(struct result *result);
/* Appends the file's results, each with its figures. */
int results_load(const char *path, struct results *results);
/* The same for measurements that are kept together. It lets their saved documents go. */
int measurements_load(const char *path, struct results *results);
/* Appends the measurements in the files whose names match the shell pattern. */
int folder_load(const char *folder, const char *pattern, struct results *results);
