/* The commands that need the host, as jobs for plan_run(). */
#pragma once

#include "bench/run/plan.h"

int measure(struct plan *plan, struct error *error);
int survey_list(struct plan *plan, struct error *error);
int survey_code(struct plan *plan, struct error *error);
int survey_doctor(struct plan *plan, struct error *error);
int verify(struct plan *plan, struct error *error);
int isolation(struct plan *plan, struct error *error);
int io_measure(struct plan *plan, struct error *error);
int wrap(struct plan *plan, struct error *error);
