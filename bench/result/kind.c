/* The table of kinds, as data. */
#include "bench/result/kind.h"

#include "bench/verify/records/checks.h"
#include "bench/compare/records/comparison.h"
#include "bench/explain/records/estimate.h"
#include "bench/explain/records/explanation.h"
#include "bench/compare/records/trend.h"
#include "bench/verify/records/tuning.h"
#include "bench/explain/records/watch.h"

#define KIND_INFO(constant, name, traits, body) {traits, body},
#define KIND_NAME(constant, name, ...) name,

const struct kind_info kinds[KINDS] = {KIND_TABLE(KIND_INFO)};
const char *const kind_names[] = {KIND_TABLE(KIND_NAME) NULL};
