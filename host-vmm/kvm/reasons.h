/* Why KVM_RUN returned, by the names that results use. */
#pragma once

#include "lib/method/base.h"

const char *exit_reason_name(size_t reason);
/* Whether the VMM may then wait, so that the time to the next exit is no cost. */
bool exit_reason_sleeps(size_t reason);
