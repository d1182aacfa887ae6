/* What the commands that work on files share. */
#pragma once

#include "bench/result/result.h"

/* Appends the file's results, each with its figures. */
int results_load(const char *path, struct results *results, struct error *error);
/* Refuses a kind of result that has no measurements to combine with others. */
int require_measured(const struct result *result, struct error *error);
/* Both of these, for results that are kept together. It lets their saved documents go. */
int measurements_load(const char *path, struct results *results, struct error *error);
/* Moves a watch to the list, and says whether a VM ran in it. */
bool keep_watch(struct result *watch, struct results *watches);

/* --save replaces only a saved result, and a measurement only with another. */
int check_replaceable(const char *path, bool is_measurement, struct error *error);
/* For a history: makes the folder if need be, and saves a result under its time. */
int folder_open(const char *folder, struct error *error);
int folder_save(const char *folder, const struct result *result, struct error *error);
