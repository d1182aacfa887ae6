/* Measuring on a second core. */
#pragma once

#include "guest/guest.h"

/* Runs job on one core of the other type, or on the one that the options name. */
void run_on_another_core(void (*job)(void));
/* The further CPU is the other thread of the first core, which spins meanwhile. */
extern bool shares_first_core;
