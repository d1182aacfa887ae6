/* A user's own sequence, from source or object file to position-independent bytes. */
#pragma once

#include "guest/shared/sequence.h"
#include "host-vmm/base/files.h"

enum { SEQUENCE_FILE_LIMIT_MIB = 4 };

struct linked {
    struct code code;   /* its bytes are the caller's to free */
    uint32_t text_size; /* instructions come first, then data */
};

/* symbol may be NULL if the object holds one function. */
int object_link(const struct bytes *object, const char *symbol, struct linked *linked,
                struct error *error);

/* assemble.c */
bool is_nasm_source(const char *path);

/* Reads a .o file, or assembles a .S, .s or .asm one. */
int object_obtain(const char *path, struct bytes *object, struct error *error);
