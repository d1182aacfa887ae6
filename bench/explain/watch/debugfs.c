/*
 * KVM's statistics in debugfs: a folder PID-FD for each VM, in which fpu_reload rises with each
 * return of KVM_RUN. An open counter keeps its VM's statistics alive, so that the last exits of one
 * that ends are not lost; each is closed at every sample, to let such a VM go.
 */
#include <dirent.h>
#include <sys/inotify.h>
#include <sys/resource.h>

#include "bench/explain/watch/watch.h"

#define FOLDER "/sys/kernel/debug/kvm"
#define COUNTER "fpu_reload" /* only ever opened for reading: a write would clear it */

enum { ATTEMPTS = 20, PAUSE_MICROSECONDS = 1000 };

struct entry {
    const char *folder;
    struct watched *vm; /* NULL if it is not wanted */
    int fd;
    bool gone;
};

static DIR *top;
static int notices;
static struct index by_folder;
static LIST(struct entry *) entries;

/* A counter gives its value once for each time that it is opened. */
static bool read_count(int fd, uint64_t *count)
{
    char text[32] = "";

    return read(fd, text, sizeof(text) - 1) > 0 && parse_unsigned(text_trim(text), count);
}

static bool reopen(struct entry *entry)
{
    const char *path = textf("%s/" COUNTER, entry->folder);

    if (entry->fd >= 0)
        close(entry->fd);
    entry->fd = openat(dirfd(top), path, O_RDONLY | O_CLOEXEC);
    return entry->fd >= 0;
}

/* Its subfolders are its vCPUs. */
static uint32_t vcpus_in(const char *folder)
{
    struct stat info;

    return fstatat(dirfd(top), folder, &info, 0) == 0 && info.st_nlink > 2
               ? (uint32_t)info.st_nlink - 2
               : 0;
}

/* Only at the start and the end, which keeps a watch of many VMs cheap. */
static void take_side_counts(const struct entry *entry)
{
    for (enum vm_counter counter = COUNT_EXITS; counter < VM_COUNTERS; counter++) {
        int fd = openat(dirfd(top), textf("%s/%s", entry->folder, VM_COUNTER_NAMES[counter]),
                        O_RDONLY | O_CLOEXEC);
        uint64_t count;
        if (fd < 0)
            continue;
        if (read_count(fd, &count))
            watched_side_count(entry->vm, counter, (double)count, seconds_now());
        close(fd);
    }
}

static void take_count(struct entry *entry)
{
    struct watched *vm = entry->vm;
    uint64_t last = vm->count, count;

    if (entry->fd >= 0)
        read_count(entry->fd, &last);
    if (reopen(entry) && read_count(entry->fd, &count)) {
        watched_count(vm, count, seconds_now());
        reopen(entry);
        if (vm->steps == 1)
            vm->vcpus = vcpus_in(entry->folder);
    } else if (entry->fd < 0 && errno != ENOENT) {
        vm->trouble = textf("its counter cannot be opened: %s", strerror(errno));
    } else if (entry->fd < 0 && faccessat(dirfd(top), entry->folder, F_OK, 0) != 0) {
        watched_end(vm, last, seconds_now());
        entry->gone = true;
    } else {
        vm->trouble = "its folder has no count in " COUNTER;
    }
}

static void discover(struct watch *watch, const char *folder, bool is_new)
{
    char *end;
    pid_t pid = (pid_t)strtol(folder, &end, 10);

    if (pid <= 0 || *end != '-')
        return;
    struct entry **place = (struct entry **)index_slot(&by_folder, folder);
    if (*place && !(*place)->gone)
        return;
    struct entry *entry = *place =
        duplicate(&(struct entry){.folder = textf("%s", folder), .fd = -1}, sizeof(*entry));
    PUSH(entries, entry);
    /* KVM names the folder after the thread that made the VM. */
    entry->vm = watched_process(watch, process_of_thread(watch->host, pid), debugfs_source.name);
    if (!entry->vm)
        return;
    entry->vm->began_late = is_new;
    if (!is_new) {
        take_count(entry);
        take_side_counts(entry);
        return;
    }
    watched_count(entry->vm, 0, seconds_now());
    watched_side_count(entry->vm, COUNT_EXITS, 0, seconds_now());
    watched_side_count(entry->vm, COUNT_RELOADS, 0, seconds_now());
    /* KVM makes the folder first, and then its files. */
    for (int i = 0; i < ATTEMPTS && !reopen(entry); i++)
        usleep(PAUSE_MICROSECONDS);
}

static void scan(struct watch *watch, bool is_new)
{
    rewinddir(top);
    for (struct dirent *entry; (entry = readdir(top));)
        discover(watch, entry->d_name, is_new);
}

static int open_source(struct watch *watch)
{
    const char *path = textf("%s" FOLDER, watch->host->root);
    struct rlimit files;

    notices = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    top = opendir(path);
    if (!top)
        return UNAVAILABLE(
            "%s", errno == ENOENT
                      ? "debugfs has no KVM folder (mount -t debugfs none /sys/kernel/debug)"
                      : "debugfs needs root");
    int probe = openat(dirfd(top), COUNTER, O_RDONLY | O_CLOEXEC);
    if (probe < 0 && errno != ENOENT)
        return UNAVAILABLE("debugfs refuses to be read, as it does under kernel lockdown");
    close(probe);
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if (inotify_add_watch(notices, path, IN_CREATE) >= 0)
        PUSH(watch->wakers, ((struct pollfd){notices, POLLIN, 0}));
    scan(watch, false);
    return STATUS_OK;
}

static void attend(struct watch *watch)
{
    _Alignas(struct inotify_event) char events[4096];
    ssize_t size = read(notices, events, sizeof(events));

    for (ssize_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        if (event->len)
            discover(watch, event->name, true);
        at += (ssize_t)(sizeof(*event) + event->len);
    }
}

static void sample(struct watch *watch)
{
    EACH(entry, entries) {
        if (entry->vm && !entry->gone)
            take_count(entry);
        if (entry->vm && !entry->gone && watch->is_ending)
            take_side_counts(entry);
    }
    if (!watch->wakers.count)
        scan(watch, false);
}

static void close_source(void)
{
    EACH(entry, entries) {
        close(entry->fd);
    }
    if (top)
        closedir(top);
    close(notices);
}

const struct count_source debugfs_source = {"debugfs", open_source, attend, sample, close_source};
