/* A watch's fields. */
#include "bench/result/watch.h"

#define SCHEMA_OF struct reason_rate
SCHEMA(reason_schema, SCHEMA_OF, FIELD(INTEGER, user_exits), FIELD(NUMBER, per_second));
#undef SCHEMA_OF

#define SCHEMA_OF struct vm_row
SCHEMA(vm_row_schema, SCHEMA_OF, FIELD(TEXT, vm), FIELD(TEXT, source),
       FIELD_OF(CHOICE, status, row_status_names), FIELD(TEXT, reason), FIELD(INTEGER, pid),
       FIELD(INTEGER, vcpus), FIELD(FIGURE, user_exits_per_second), FIELD(NUMBER, peak),
       FIELD(INTEGER, user_exits), FIELD(NUMBER, seconds), FIELD_OF(MAP, reasons, reason_schema),
       FIELD(TEXT, note));
#undef SCHEMA_OF

#define SCHEMA_OF struct watch_body
SCHEMA(watch_schema, SCHEMA_OF, FIELD(TEXTS, sources),
       FIELD_ALWAYS("results", LIST, rows, vm_row_schema));
