/* Measuring on a second core. */
#pragma once

#include "guest/guest.h"

/* Runs job on one core of the other type, or on the one that the options name. */
void run_on_another_core(const struct boot_info *boot, void (*job)(void));
