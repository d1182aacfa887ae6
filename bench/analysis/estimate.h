/* What a cost per exit comes to at a given rate of exits. */
#pragma once

#include "bench/result/read/read.h"

int estimate(const json_t *measured, const struct exit_rate *rate, json_t **record,
             struct error *error);
