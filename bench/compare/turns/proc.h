/* What /proc tells anyone about processes and the machine. */
#pragma once

#include "lib/base/base.h"

/* The kernel's account of CPU time, in seconds. The whole includes the other two. */
struct cpu_account {
    double whole, system, guest;
};

/* Its time and faults include those of the children that it has waited for. */
struct process_state {
    pid_t pid, parent;
    bool has_ended;
    struct cpu_account time;
    double faults;
};

NAMED_LIST(process_states, struct process_state);

/* The rest of the line that has that label; or "". */
const char *proc_text(const char *path, const char *label);
/* The number after the label; or 0. */
double proc_number(const char *path, const char *label);
/* Its pid is 0 if there is no such process. */
struct process_state process_state_of(pid_t pid);
/* That process and all below it, with the parents first. */
struct process_states process_tree(pid_t root);
struct texts threads_of(pid_t pid);
/* The time for which all CPUs together have been busy. */
struct cpu_account machine_account(void);
