/*
 * The commands that need the host. Each leaves a record when it has something to show, even with
 * a status other than 0.
 */
#pragma once

#include "bench/result/record.h"
#include "bench/run/request.h"

int measure(const struct request *request, json_t **record, struct error *error);
int survey_list(const struct request *request, json_t **record, struct error *error);
int survey_code(const struct request *request, const char *name, json_t **record,
                struct error *error);
int survey_doctor(const struct request *request, json_t **record, struct error *error);
int verify(const struct request *request, json_t **record, struct error *error);
int isolation(const struct request *request, json_t **record, struct error *error);
int io_measure(const struct request *request, json_t **record, struct error *error);

/* Leaves the wrapped program's wait status in *state, or -1 if it never started. */
int wrap(const struct request *request, char *const *command, int *state, json_t **record,
         struct error *error);
