/* How often a VM exits to userspace, from whatever counted it. */
#pragma once

#include "bench/result/result.h"

struct exit_rate {
    double mean, peak, seconds;
    bool is_total; /* of all exits, because it did not count those to userspace */
};
