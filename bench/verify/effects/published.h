/* Figures that others have published, to set ours beside. Their kernels and settings differ. */
#pragma once

#include "bench/result/result.h"

struct published {
    const char *name; /* of an exit, a mitigation or a predictor */
    const char *figure, *source;
};

/* What has been published of that name for the host's CPU, or NULL. */
const struct published *published_for(const struct host_record *host, const char *name);
