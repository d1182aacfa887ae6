/* What the readers share. Each takes decoded text, and says where in it a problem is. */
#pragma once

#include "bench/import/read.h"
#include "bench/result/json.h"

/* lines.c */
struct lines {
    char *rest;
    size_t number;
    size_t depth; /* of the current line's mail quoting */
};

/* The next line, trimmed and without mail quoting, or NULL. */
char *next_line(struct lines *lines);

/* Decodes text, and undoes quoted-printable if it has that. */
char *readable_text(struct bytes *text);

/* Splits in place at any of the separators, skipping empty words. Returns how many there are. */
size_t split_words(char *line, const char *separators, char **words, size_t room);

/* Digits with an optional fraction. One like 2.026 is refused: the dot may group thousands. */
bool parse_plain_number(const char *text, double *value);

/* imports.c. An import's rows keep each run's figure; bench/analysis summarises them. */
struct import {
    struct result *result;
    struct index rows_by_name;
};

void import_open(struct import *import, const char *source);
struct row *import_row(struct import *import, const char *exit, const char *workload);
void import_add_run(struct row *row, enum metric metric, double value);
void import_skip_run(struct row *row, enum row_status status, const char *reason);

/* Appends the record, unless status is a failure. Returns status. */
int import_close(struct import *import, struct results *records, int status);

/* One file each. The JSON ones take an array of every document in the file. */
int json_documents(char *text, json_t *documents, struct error *error);
const char *json_start(const char *text);
int saved_read(json_t *record, struct results *results, struct error *error);
int serial_parse(char *text, struct results *records, struct error *error);
int vmexit_parse(char *text, struct results *records, struct error *error);
int fio_import(const json_t *documents, struct results *records, struct error *error);
int iperf_import(const json_t *documents, struct results *records, struct error *error);
