/* A progress bar on standard error, if that is a terminal. */
#pragma once

/* seconds_left is left out unless it is above 0. */
void progress_show(const char *label, double fraction, double seconds_left);
void progress_clear(void);
/* A line on what is happening, whether that is a terminal or not. */
void progress_note(const char *text);
