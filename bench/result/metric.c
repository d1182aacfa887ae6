/* The table of metrics, as data. */
#include "bench/result/metric.h"

#define METRIC_INFO(constant, ...) {__VA_ARGS__},

const struct metric_info metrics[METRICS] = {METRIC_TABLE(METRIC_INFO)};
