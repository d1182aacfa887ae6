/* The release. */
#pragma once

#define EXITBENCH_VERSION "3.0.0"
