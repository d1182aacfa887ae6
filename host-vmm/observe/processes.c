/* What /proc says of a VMM. */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host-vmm/observe/processes.h"

enum { MOST_ANCESTORS = 64 };

const char *process_name(const struct host *host, pid_t pid)
{
    char program[64];

    if (!host_line(host, program, sizeof(program), "/proc/%d/comm", pid))
        return intern("%d", pid);
    return intern("%d (%s)", pid, program);
}

static pid_t parent_of(const struct host *host, pid_t pid)
{
    char parent[16];

    host_field(host, intern("/proc/%d/status", pid), "PPid", parent, sizeof(parent));
    return (pid_t)strtol(parent, NULL, 10);
}

const char *process_is_wanted(const struct watch *watch, pid_t pid)
{
    if (!watch->pids.count)
        return "";
    for (int i = 0; i < MOST_ANCESTORS && pid > 0; i++, pid = parent_of(watch->host, pid)) {
        EACH(wanted, watch->pids) {
            if (strtol(wanted, NULL, 0) == pid)
                return wanted;
        }
    }
    return NULL;
}

uint32_t process_vcpus(const struct host *host, pid_t pid)
{
    DIR *folder = opendir(intern("%s/proc/%d/fd", host->root, pid));
    uint32_t vcpus = 0;

    if (!folder)
        return 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
            starts_with(target, "anon_inode:kvm-vcpu:"))
            vcpus++;
    }
    closedir(folder);
    return vcpus;
}
