/* Guards the files that commands write. */
#pragma once

#include "bench/result/result.h"

/*
 * The guard on every file that is written. Only a saved result is replaced, and one that cannot be
 * made again only by a new measurement of its kind. output_check() asks before the work is done.
 */
int output_check(const char *path, const struct kind *measures);
int output_save(const struct result *result, const char *path);
int output_save_object(struct bytes object, const char *path);
/* The path, or another beside it if part of a run would take the place of a whole one. */
const char *output_path(const char *path, const struct result *result);

/* For a history: makes the folder if need be, and saves a result under its time. */
int folder_open(const char *folder);
int folder_save(const char *folder, const struct result *result);
