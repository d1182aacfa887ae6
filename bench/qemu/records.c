/* The fields of the results of `io` and `wrap`. */
#include "bench/qemu/records.h"

SCHEMA(io_row_schema, struct io_row, FIELD(COUNT, vcpus), FIELD(COUNT, streams),
       FIELD(COUNT, queues), FIELD(FLAG, ioeventfd));

KIND(io_kind, "io", KIND_IS_MEASURED, .own_row = &io_row_schema);
KIND(wrap_kind, "wrap",
     .traits = KIND_IS_MEASURED | KIND_HAS_OWN_EXITS | KIND_HAS_COSTS | KIND_IS_OF_REAL_VMM);
