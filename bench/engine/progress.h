/* A progress bar on standard error, if that is a terminal. */
#pragma once

void progress_show(const char *label, double fraction);
void progress_clear(void);
