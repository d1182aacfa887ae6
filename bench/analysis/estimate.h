/* What a cost per exit comes to at a given rate of exits. */
#pragma once

#include "bench/result/rates.h"

int estimate(const struct result *measured, const struct exit_rate *rate, struct result **made,
             struct error *error);
