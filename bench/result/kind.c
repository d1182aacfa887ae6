/* The table of kinds, as data. */
#include "bench/result/kind.h"

#include "bench/result/checks.h"
#include "bench/result/comparison.h"
#include "bench/result/estimate.h"
#include "bench/result/explanation.h"
#include "bench/result/trend.h"
#include "bench/result/tuning.h"
#include "bench/result/watch.h"

#define KIND_INFO(constant, name, traits, body) {traits, body},
#define KIND_NAME(constant, name, ...) name,

const struct kind_info kinds[KINDS] = {KIND_TABLE(KIND_INFO)};
const char *const kind_names[] = {KIND_TABLE(KIND_NAME) NULL};
