/* Reads saved results and other tools' output, recognised by content. */
#pragma once

#include "bench/result/result.h"

enum { INPUT_LIMIT_MIB = 32, NESTING_LIMIT = 64, ROW_LIMIT = 5000 };

/* Appends the file's records to an array; a serial log of several boots has several. */
int results_read(const char *path, struct results *records);
/* The same from memory, which it changes. The message gives the place but not the file. */
int results_parse(struct bytes *text, struct results *records);
