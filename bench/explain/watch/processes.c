/* What /proc says of a VMM. */
#include <dirent.h>

#include "bench/explain/watch/watch.h"

enum { MOST_ANCESTORS = 64, LONGEST_NAME = 64 };

/* From QEMU's -name [guest=]NAME[,...] or Firecracker's --id NAME; or NULL. */
static const char *name_on_command_line(const struct host *host, pid_t pid)
{
    SCOPED(bytes) words = {0};

    if (QUIETLY(file_read(textf("%s/proc/%d/cmdline", host->root, pid), 4, &words)))
        return NULL;
    const char *end = (const char *)words.data + words.size;
    for (const char *word = (const char *)words.data; word < end; word += strlen(word) + 1) {
        const char *value = word + strlen(word) + 1;
        if (value >= end || !is_one_of(word, (const char *[]){"-name", "--id", NULL}))
            continue;
        value += starts_with(value, "guest=") ? strlen("guest=") : 0;
        return textf("%.*s", (int)LEAST(strcspn(value, ","), LONGEST_NAME), value);
    }
    return NULL;
}

const char *process_name(const struct watch *watch, pid_t pid)
{
    const char *given = watch->options->names ? name_on_command_line(watch->host, pid) : NULL;
    const char *program = host_line(watch->host, textf("/proc/%d/comm", pid));

    if (given)
        return textf("%s (%d)", given, pid);
    return program ? textf("%d (%s)", pid, program) : textf("%d", pid);
}

static pid_t id_in_status(const struct host *host, pid_t pid, const char *field)
{
    return (pid_t)strtol(host_field(host, textf("/proc/%d/status", pid), field), NULL, 10);
}

pid_t process_of_thread(const struct host *host, pid_t thread)
{
    pid_t process = id_in_status(host, thread, "Tgid");

    return process > 0 ? process : thread;
}

/* The entry of the pids that is the process or an ancestor; "" if there are none; else NULL. */
static const char *process_is_wanted(const struct watch *watch, pid_t pid)
{
    if (!watch->options->pids.count)
        return "";
    for (int i = 0; i < MOST_ANCESTORS && pid > 0;
         i++, pid = id_in_status(watch->host, pid, "PPid")) {
        EACH(wanted, watch->options->pids) {
            if (strtol(wanted, NULL, 0) == pid)
                return wanted;
        }
    }
    return NULL;
}

struct watched *watched_process(struct watch *watch, pid_t pid, const char *source)
{
    const char *wanted_as = process_is_wanted(watch, pid);

    if (!wanted_as || watch_has(watch, pid, source))
        return NULL;
    struct watched *vm = watched_new(watch, process_name(watch, pid), source);
    vm->pid = pid;
    vm->wanted_as = wanted_as;
    return vm;
}

uint32_t process_vcpus(const struct host *host, pid_t pid)
{
    DIR *folder = opendir(textf("%s/proc/%d/fd", host->root, pid));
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
