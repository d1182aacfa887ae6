/* Turns the counts of a watch into the rates of its result. */
#pragma once

#include "bench/explain/records/records.h"
#include "bench/explain/watch/watch.h"

/* Gives the body its rows. */
void watch_describe(const struct watch *watch, struct watch_body *body);
