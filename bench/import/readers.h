/* What the readers share. Each takes decoded text, and says where in it a problem is. */
#pragma once

#include "bench/import/documents.h"
#include "bench/import/read.h"
#include "bench/result/json.h"

/* input.c. A file as JSON documents, if it has any, and as text. */
struct input {
    json_t *documents;
    char *text;
};

/* The caller releases the documents, even on failure. */
int input_open(struct input *input, struct bytes *bytes);
/* A path of - is standard input. */
int input_read(const char *path, struct bytes *bytes);
/* Fails if the text is in a format that we know and do not read, and names it. */
int refuse_unread_format(const char *text);
/* The tool whose exit rates these are, or NULL. */
const char *rates_source(const struct input *input);

/* imports.c. An import's rows keep each run's figure; bench/measure/figures summarises them. */
struct import {
    struct result *result;
    struct index rows_by_name;
};

/* A reader of one form of another tool's output. It may change the text. */
typedef int import_fn(const struct input *input, struct import *import);

/* Appends the result that the reader makes of the source tool's output, unless it fails. */
int import_read(const char *source, import_fn *reader, const struct input *input,
                struct results *records);
/* Runs of one name whose options differ get rows of their own. options may be NULL. */
struct row *import_row(struct import *import, const char *exit, const char *workload,
                       const char *options);
/* Those words and one more, after a space. options may be NULL. */
const char *with_option(const char *options, const char *option);
/*
 * Adds a setting whose value must stay out of the record, such as an address, to options. The first
 * value that a workload has in any file adds nothing, and the next adds "setting=#2".
 */
const char *import_private_option(const char *workload, const char *options,
                                  struct property setting);
int check_row_limit(size_t rows);
void import_add_run(struct row *row, enum metric metric, double value);
void import_skip_run(struct row *row, enum row_status status, const char *reason);

/* One file each. */
int json_documents(const char *text, json_t *documents);
int saved_read(json_t *record, struct results *results);
bool is_serial_log(const char *text);
int serial_parse(char *text, struct results *records);
/* Whether the line alone is the result of a known test. It changes the line. */
bool is_vmexit_line(char *line);
bool is_fio_text(const char *text);
bool is_iperf_text(const char *text);
import_fn vmexit_read, fio_read_json, fio_read_text, iperf_read_json, iperf_read_text;
bool is_qr_text(const char *text);
int qr_parse(char *text, struct results *records);
