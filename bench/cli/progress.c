/* The progress bar. */
#include "bench/cli/progress.h"

#include <sys/ioctl.h>

#include "lib/base/base.h"

void progress_show(const char *label, double fraction, double seconds_left)
{
    static const char bar[] = "####################";
    struct winsize screen = {0};

    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &screen) != 0)
        return;
    /* A line that wraps cannot be erased. */
    int columns = screen.ws_col ? screen.ws_col - 1 : 79;
    int width = LEAST((int)sizeof(bar) - 1, columns / 4);
    char line[128];
    snprintf(line, sizeof(line), "[%-*.*s] %3.0f%% %.34s", width, (int)(fraction * width), bar,
             fraction * 100, label);
    if (seconds_left > 0)
        APPEND(line, ", ", "%.0f s left", seconds_left + 0.5);
    fprintf(stderr, "\r%.*s\033[K", columns, line);
    fflush(stderr); /* it is line-buffered, and the bar ends no line */
}

void progress_clear(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    fflush(stderr);
}

void progress_note(const char *text)
{
    progress_clear();
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, text);
}
