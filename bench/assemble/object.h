/* A user's own sequence, from source or object file to position-independent bytes. */
#pragma once

#include "lib/base/base.h"
#include "lib/method/sequence.h"

enum { SEQUENCE_FILE_LIMIT_MIB = 4, MOST_NAMED = 16 /* in one message */ };

/* FILE[:SYMBOL][@NAME=VALUE]... */
struct sequence_file {
    const char *path, *symbol; /* symbol may be NULL if the file holds one function */
    struct properties defines;
    const char *text; /* if set, the source itself */
};

struct linked {
    struct code code;
    uint32_t text_size;           /* instructions come first, then data */
    const char *syntax;           /* that it assembled in; NULL for an object file */
    const char *missing_variable; /* after a failure, the data that nothing defines, if any */
};

int object_link(const struct bytes *object, const char *symbol, struct linked *linked);

/* Adds the names that the object neither defines nor needs linked. */
void object_find_unused_names(const struct bytes *object, struct texts *names);
/* tools.c. An object file that links to that very code again. */
int object_make(const struct code *code, struct bytes *object);

/* mitigation.c */
#define ASSEMBLY_PREFIX "asm:" /* the rest of such a name is its instructions */
bool names_a_source(const char *name);

/* words.c */
bool is_sequence_path(const char *path);

/* build.c */
int sequence_build(const struct sequence_file *file, struct linked *linked);
