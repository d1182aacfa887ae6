/* What /proc says of a VMM. */
#pragma once

#include "bench/explain/watch/watch.h"

/* "PID (PROGRAM)", or "NAME (PID)" if the watch reads names. */
const char *process_name(const struct watch *watch, pid_t pid);
pid_t process_of_thread(const struct host *host, pid_t thread);
/*
 * The entry of watch->pids that is the process or an ancestor of it; "" if there are none; else
 * NULL.
 */
const char *process_is_wanted(const struct watch *watch, pid_t pid);
uint32_t process_vcpus(const struct host *host, pid_t pid);
