/* Reads the files of /proc, as proc(5) describes them. */
#include "bench/compare/turns/proc.h"

enum { LARGEST_MIB = 4 };

/* The fields of /proc/PID/stat. Each from FAULTS on is followed by that of the children. */
enum { PARENT = 4, FAULTS = 10, MAJOR_FAULTS = 12, USER = 14, SYSTEM, GUEST = 43, FIELDS = 45 };

const char *proc_text(const char *path, const char *label)
{
    return or_else(line_after(fopen(path, "re"), label), "");
}

double proc_number(const char *path, const char *label)
{
    return strtod(proc_text(path, label), NULL);
}

static void scan_numbers(char *text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = strtod(text, &text);
}

static struct cpu_account account_of(double user, double system, double guest)
{
    double unit = 1 / (double)sysconf(_SC_CLK_TCK);

    return (struct cpu_account){unit * (user + system), unit * system, unit * guest};
}

struct process_state process_state_of(pid_t pid)
{
    SCOPED(bytes) text = {0};
    double field[FIELDS];

    if (QUIETLY(file_read(textf("/proc/%d/stat", pid), LARGEST_MIB, &text)))
        return (struct process_state){0};
    /* The name before it may hold anything. */
    char *state = strrchr((char *)text.data, ')') + strlen(") ");
    scan_numbers(state + 1, field + PARENT, FIELDS - PARENT);
    return (struct process_state){.pid = pid,
                                  .parent = (pid_t)field[PARENT],
                                  .has_ended = *state == 'Z',
                                  .time = account_of(field[USER] + field[USER + 2],
                                                     field[SYSTEM] + field[SYSTEM + 2],
                                                     field[GUEST] + field[GUEST + 1]),
                                  .faults = field[FAULTS] + field[FAULTS + 1] +
                                            field[MAJOR_FAULTS] + field[MAJOR_FAULTS + 1]};
}

struct texts threads_of(pid_t pid)
{
    return folder_names(textf("/proc/%d/task", pid), "[0-9]*");
}

/* By each process's parent, since not every kernel lists a task's children. */
struct process_states process_tree(pid_t root)
{
    SCOPED(texts) ids = folder_names("/proc", "[0-9]*");
    SCOPED_POINTER(struct process_state) all = allocate(ids.count, sizeof(*all));
    SCOPED(groups) by_parent = {0};
    struct process_states tree = {0};
    pid_t self = getpid();

    for (size_t i = 0; i < ids.count; i++) {
        all[i] = process_state_of((pid_t)strtol(ids.items[i], NULL, 10));
        if (all[i].pid == root)
            PUSH(tree, all[i]);
        else if (all[i].pid != self)
            groups_add(&by_parent, textf("%d", all[i].parent), &all[i]);
    }
    for (size_t i = 0; i < tree.count; i++) {
        const struct group *children = groups_find(&by_parent, textf("%d", tree.items[i].pid));
        for (size_t j = 0; children && j < children->count; j++)
            PUSH(tree, *(struct process_state *)children->items[j]);
    }
    return tree;
}

struct cpu_account machine_account(void)
{
    enum { NORMAL, NICE, KERNEL, IRQ = 5, SOFT_IRQ, IN_GUEST = 8, IN_NICE_GUEST, COLUMNS };
    double column[COLUMNS];

    scan_numbers((char *)proc_text("/proc/stat", "cpu "), column, COLUMNS);
    return account_of(column[NORMAL] + column[NICE],
                      column[KERNEL] + column[IRQ] + column[SOFT_IRQ],
                      column[IN_GUEST] + column[IN_NICE_GUEST]);
}
