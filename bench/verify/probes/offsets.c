/* The probes' constants for NASM. */
#include "bench/verify/probes/job.h"
#include "lib/method/export.h"

void export_constants(void)
{
    EXPORT(MOST_RETURNS);
}
