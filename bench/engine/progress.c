/* The progress bar. */
#include "bench/engine/progress.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

void progress_show(const char *label, double fraction, double seconds_left)
{
    static const char bar[] = "####################";
    int width = (int)sizeof(bar) - 1;
    if (!isatty(STDERR_FILENO))
        return;
    fprintf(stderr, "\r[%-*.*s] %3.0f%% %.34s", width, (int)(fraction * width), bar, fraction * 100,
            label);
    if (seconds_left > 0)
        fprintf(stderr, ", %.0f s left", seconds_left + 0.5);
    fputs("\033[K", stderr);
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
