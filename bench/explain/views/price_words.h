/* The sentences of the results that put a price on a host, a VM or a program. */
#pragma once

#include "bench/explain/records/records.h"
#include "bench/report/view.h"

/* Adds the conclusion, remarks, assumptions and warnings, which a record keeps. */
void put_into_words(struct result *result);

/* explain_words.c */
void explain_in_words(struct result *result);
/* A percentage, rounded by floor() or ceil() so that it stays a bound. */
const char *bound_text(double percent, double (*towards)(double));
/* hosts.c. Opens the document with the summary, and lists every host. */
void add_fleet_summary(struct document *document, const struct fleet_summary *summary);
