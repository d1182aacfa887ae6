/* What a guest is made to see or do before it is measured. */
#pragma once

#include "lib/method/base.h"

struct guest_config {
    bool writes_spec_ctrl, has_capabilities;
    uint64_t spec_ctrl, capabilities;
};
