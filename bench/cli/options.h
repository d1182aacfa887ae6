/* The command line, parsed. */
#pragma once

#include "bench/report/document.h"
#include "bench/run/request.h"

/* Which commands an option belongs to. */
enum {
    FOR_MEASURE = 1 << 0,
    FOR_LIST = 1 << 1,
    FOR_DOCTOR = 1 << 2,
    FOR_VERIFY = 1 << 3,
    FOR_WRAP = 1 << 4,
    FOR_IO = 1 << 5,
    FOR_ISOLATION = 1 << 6,
    FOR_REPORT = 1 << 7,
    FOR_COMPARE = 1 << 8,
    FOR_ESTIMATE = 1 << 9,
    FOR_ALL = (1 << 10) - 1,
};

struct options {
    struct request request;
    const struct format *format;
    const char *save, *help_names;
    bool help, version, seed_given;
    /* compare and estimate */
    bool has_limit, limit_is_percent;
    double limit, rate;
    const char *rate_file;
    bool rate_is_total;
    int rates_given;
    /* The words that are no options, ending in NULL; --vs stood before number vs_at. */
    char **operands;
    size_t operand_count, vs_at;
    bool has_vs;
    json_t *repeat; /* the option words that matter for repeating the run */
};

/* arguments ends in NULL. Lists are split in place. */
int options_parse(struct options *options, unsigned command, char **arguments, struct error *error);
void options_free(struct options *options);
void options_explain(unsigned command, FILE *out);
