/* The release. */
#pragma once

#define EXITBENCH_VERSION "1.2.0"
