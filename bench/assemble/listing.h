/* Code as people read it: disassembled if objdump is installed. */
#pragma once

#include "lib/base/base.h"
#include "lib/method/sequence.h"

/* What follows the first text_size bytes is data. */
const char *code_listing(const struct code *code, size_t text_size);
/* How many there are in those bytes, without INT3. 0 if objdump is not installed. */
size_t code_instructions(const struct code *code, size_t text_size);

/* The fewest bits of a variable's value that an object's code reads. 64 if that is not known. */
unsigned narrowest_access(const struct bytes *object, const char *variable);
