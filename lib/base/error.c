/* Error messages. */
#include "lib/base/base.h"

static const char *message = "";

const char *error_text(void)
{
    return message;
}

void error_set(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    message = textf("%.*s", ERROR_SIZE - 1, vtextf(format, arguments));
    va_end(arguments);
}

void *allocated(void *memory)
{
    if (!memory) {
        fputs("exitbench: out of memory; give it smaller files or raise `ulimit -v`\n", stderr);
        _exit(STATUS_FAILED);
    }
    return memory;
}

void *allocate(size_t count, size_t size)
{
    return allocated(calloc(MOST(count, 1), MOST(size, 1)));
}

void *duplicate(const void *data, size_t size)
{
    void *copy = allocate(size + 1, 1);

    /* An empty list has no items to point to. */
    return size ? memcpy(copy, data, size) : copy;
}
