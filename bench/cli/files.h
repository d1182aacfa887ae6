/* What the commands that work on files share. */
#pragma once

#include "bench/result/result.h"
#include "lib/base/files.h"

/* Appends the file's results, each with its figures. */
int results_load(const char *path, struct results *results, struct error *error);
/* The same for measurements that are kept together. It lets their saved documents go. */
int measurements_load(const char *path, struct results *results, struct error *error);

/*
 * The guard on every file that is written. Only a saved result is replaced, and one that cannot be
 * made again only by a new measurement of its kind. output_check() asks before the work is done.
 */
int output_check(const char *path, enum kind measures, struct error *error);
int output_save(const struct result *result, const char *path, struct error *error);
int output_save_object(struct bytes object, const char *path, struct error *error);
/* The path, or another beside it if part of a run would take the place of a whole one. */
const char *output_path(const char *path, const struct result *result);

/* For a history: makes the folder if need be, and saves a result under its time. */
int folder_open(const char *folder, struct error *error);
int folder_save(const char *folder, const struct result *result, struct error *error);
/* Appends the measurements in the files whose names match the shell pattern. */
int folder_load(const char *folder, const char *pattern, struct results *results,
                struct error *error);
