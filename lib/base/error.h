/*
 * A function that fails returns a status, and leaves a message of cause and remedy for
 * error_text(). As with errno, the next call that can fail may replace that message. Only main()
 * prints it.
 */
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

enum { ERROR_SIZE = 2048 };

/* The message of the last failure. It is interned, so a caller may keep it. */
const char *error_text(void);
/* Sets the message. An argument may be the earlier message, to put context around it. */
void error_set(const char *format, ...) PRINTF(1, 2);

/* Each sets the message, and gives a status. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))
#define REFUSE(...) FAIL(STATUS_USAGE, __VA_ARGS__)
#define UNAVAILABLE(...) FAIL(STATUS_UNAVAILABLE, __VA_ARGS__)
#define FAILED(...) FAIL(STATUS_FAILED, __VA_ARGS__)

/* For a call whose failure is not reported: gives its status, and keeps the earlier message. */
#define QUIETLY(call)                                                                              \
    __extension__({                                                                                \
        const char *earlier_message = error_text();                                                \
        int quiet_status = (call);                                                                 \
        FAIL(quiet_status, "%s", earlier_message);                                                 \
    })

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int failure = (call);                                                                      \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)
