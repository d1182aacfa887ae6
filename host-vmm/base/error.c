/* Error messages. */
#include "host-vmm/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void error_set(struct error *error, const char *format, ...)
{
    struct error fresh;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.text, sizeof(fresh.text), format, arguments);
    va_end(arguments);
    *error = fresh;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(MOST(count, 1), MOST(size, 1));
    if (!memory) {
        fputs("exitbench: out of memory\n", stderr);
        _exit(STATUS_FAILED);
    }
    return memory;
}
