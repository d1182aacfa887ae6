/* Whole-file reads with a limit, and files that live only in memory. */
#pragma once

#include <limits.h>
#include <stdio.h>

#include "lib/base/list.h"

struct bytes {
    uint8_t *data; /* owned, with a NUL after the last byte */
    size_t size;
};

FREED_BY(bytes, memory_free);

/* From here on file_read() refuses this file, which is to be replaced, under whatever name.
 * The path "" ends that. */
void file_reserve(const char *path);
/* What a result may say of a file: its name without folders, made unique among those so named. */
const char *file_name(const char *path);

/* Reads a file or pipe. Unreadable, empty or larger than limit_mib is STATUS_USAGE. */
int file_read(const char *path, size_t limit_mib, struct bytes *bytes);

/* The same for what must be a file: opening a FIFO would wait for a writer. */
int regular_file_read(const char *path, size_t limit_mib, struct bytes *bytes);
bool write_all(int fd, const void *data, size_t size);

/* A close-on-exec descriptor of a nameless file with these contents (zeros if data is NULL). */
int memory_file(const void *data, size_t size, int *fd);

/* Finds an executable as a shell would. NULL if there is none. */
const char *program_find(const char *name);

/*
 * For files such as those of /proc: what follows the label in the first line that has it, or NULL.
 * It closes the file, which may be NULL.
 */
const char *line_after(FILE *file, const char *label);
/* The names in a folder that match the shell pattern, in order. */
struct texts folder_names(const char *folder, const char *pattern);

const char *temporary_folder(void);
