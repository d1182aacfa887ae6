/* The kinds of result of `io` and `wrap`. */
#pragma once

#include "bench/result/result.h"

extern const struct kind io_kind, wrap_kind;

/* What a row of `io` adds. */
struct io_row {
    int64_t vcpus, streams, queues;
    enum flag ioeventfd;
};

static inline struct io_row *io_row_of(const struct row *row)
{
    return row->own;
}
