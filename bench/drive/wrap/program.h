/* Runs the user's program as if we were not there. */
#pragma once

#include "bench/drive/wrap/collector.h"

/* Drains events until it ends. *signalled says whether someone asked us to stop. */
int program_watch(char *const *command, const struct preload *preload, struct collector *collector,
                  int *state, bool *signalled, struct error *error);

/* Why a program that has ended never reached the library's KVM_RUN. */
void program_explain_silence(const char *name, const struct preload *preload, struct error *error);
