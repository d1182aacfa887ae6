/* The table of what the kernel's barrier takes of each host or VM. */
#pragma once

#include "bench/report/view.h"
#include "bench/result/estimate.h"

void add_hosts_table(struct document *document, const char *title,
                     const struct cores_used_list *all);
