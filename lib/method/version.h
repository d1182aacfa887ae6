/* The release. */
#pragma once

#define EXITBENCH_VERSION "2.0.0"
