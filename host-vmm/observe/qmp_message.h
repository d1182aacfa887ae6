/* One line from QEMU's monitor, as bench/import reads it for qmp.c. */
#pragma once

#include "guest/shared/base.h"

struct qmp_message {
    enum { QMP_FOREIGN, QMP_GREETING, QMP_EVENT, QMP_ANSWER, QMP_ERROR } kind;
    uint32_t vcpus;   /* that have the count, in an answer to query-stats */
    uint64_t returns; /* of KVM_RUN, on all of those */
    const char *problem;
};
