/* The states of the core: each one's figures, and which of them a row leads with. */
#pragma once

#include "bench/result/result.h"

/* Whether every row of this one's exit has enough launches with the core alone. */
bool can_lead_alone(const struct result *result, const struct row *row);
/*
 * Before a result is summarised: gives each state its figures, and leaves in each row's launches
 * those that it leads with. Says what could not be told, and what the clock was.
 */
void states_summarise(struct result *result);
/* The test of a row's cost, which may draw on all rounds where it leads with the quiet ones. */
struct interval cost_evidence(const struct row *row, size_t *launches);
/* Fills in the row's split if its launches fall into two groups. */
void find_split(struct row *row);
/* Each launch's cost over its clock, from a series for each metric. The caller frees them. */
struct series costs_in_core_cycles(const struct series *launches);
/* Whether the core's states can be told apart, and it has so far been too seldom alone. */
bool lacks_quiet(const struct result *result);
