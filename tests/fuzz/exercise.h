/* Shared by the fuzzers, which stop at our parsers: nothing that they produce is ever run. */
#pragma once

#include "lib/base/files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/* Each fuzzer has its own. What it allocates goes after each input. */
void fuzz(const uint8_t *data, size_t size);

struct bytes copy_of(const void *data, size_t size);

/* Reads the bytes as a result, and puts whatever they give through every analysis and format. */
void exercise_results(const void *data, size_t size);
