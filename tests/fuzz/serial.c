/* Serial logs: as they come, and with each line made a valid record, to get past the checksum. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/method/log_record.h"
#include "tests/fuzz/exercise.h"

void fuzz(const uint8_t *data, size_t size)
{
    struct bytes input = copy_of(data, size);
    char *rest = (char *)input.data, *log, record[256];
    size_t length, number = 0;
    FILE *out = open_memstream(&log, &length);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        snprintf(record, sizeof(record), LOG_MARK "%d %zu %s", LOG_VERSION, number++, line);
        fprintf(out, "%s *%08x\n", record, log_checksum(record, strlen(record)));
    }
    fclose(out);
    exercise_results(data, size);
    exercise_results(log, length);
    free(log);
}
