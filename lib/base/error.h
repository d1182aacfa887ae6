/* Functions return a status and leave one message of cause and remedy. Only main() prints it. */
#pragma once

#include "lib/method/base.h"

/* These are the program's exit statuses. */
enum status {
    STATUS_OK = 0,
    STATUS_FINDING = 1,
    STATUS_USAGE = 2,
    STATUS_FAILED = 3,
    STATUS_UNAVAILABLE = 77,
    STATUS_CANNOT_TELL = 125, /* git bisect skips the commit */
    STATUS_STOP_BISECTING = 128,
    STATUS_INTERRUPTED = 130,
};

struct error {
    char text[2048];
};

/* Sets the message. An argument may be the earlier message, to put context around it. */
void error_set(struct error *error, const char *format, ...) PRINTF(2, 3);

#define FAIL(error, status, ...) (error_set(error, __VA_ARGS__), (status))

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int failure = (call);                                                                      \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

/* Zeroed memory. Running out is not something that a caller could mend, so it ends the program. */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
/* The same rule for what a library allocated. */
void *allocated(void *memory) __attribute__((returns_nonnull));
/* A copy, with a NUL after it. */
void *duplicate(const void *data, size_t size) __attribute__((returns_nonnull, malloc));
