/* What a program does, and how well the kernel accounts for it. */
#pragma once

#include "bench/explain/records/records.h"
#include "host-vmm/host/host.h"

#define CALL_TRACEPOINT "raw_syscalls:sys_enter"

/* counts.c. What a command does in one run, and what a process does in so many seconds. */
int count_command(const struct host *host, struct command_run *run, struct program_counts *counts);
int count_process(const struct host *host, pid_t pid, double seconds,
                  struct program_counts *counts);

/* accounting.c. It takes about that many seconds. */
struct accounting accounting_probe(const struct host *host, bool was_traced, double seconds);
