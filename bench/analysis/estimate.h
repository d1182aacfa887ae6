/* What a cost per exit comes to at a given rate of exits. */
#pragma once

#include "bench/import/read.h"

int estimate(const json_t *measured, const struct exit_rate *rate, json_t **record,
             struct error *error);
