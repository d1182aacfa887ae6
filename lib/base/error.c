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
