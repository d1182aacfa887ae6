/* Results to JSON and back, by their schemas. Nothing else knows how a field is written. */
#pragma once

#include "bench/result/json.h"
#include "bench/result/result.h"

/* All that this release knows of a result, with what it has worked out for an older one. */
json_t *result_known_fields(const struct result *result);
/* A result that was read comes out as it went in, with only what analysis has added to it. */
json_t *result_to_json(const struct result *result);
/* The result keeps a reference to the document. A field of the wrong type counts as unknown. */
struct result *result_from_json(json_t *document);
