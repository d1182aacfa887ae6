/* Finds and opens perf events (perf_event_open(2), and the event_source folders of sysfs). */
#include "bench/measure/perf.h"

#include <linux/mount.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

#define SOURCES "/sys/bus/event_source/devices"
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define CACHE(cache, result)                                                                       \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16

static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} generic[] = {
    {"cycles", HARDWARE(CPU_CYCLES)},
    {"cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"branches", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"L1-dcache-loads", CACHE(L1D, ACCESS)},
    {"L1-dcache-load-misses", CACHE(L1D, MISS)},
    {"L1-icache-load-misses", CACHE(L1I, MISS)},
    {"LLC-loads", CACHE(LL, ACCESS)},
    {"LLC-load-misses", CACHE(LL, MISS)},
    {"dTLB-load-misses", CACHE(DTLB, MISS)},
    {"iTLB-load-misses", CACHE(ITLB, MISS)},
    {"branch-load-misses", CACHE(BPU, MISS)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"cpu-clock", SOFTWARE(CPU_CLOCK)},
    {"page-faults", SOFTWARE(PAGE_FAULTS)},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", SOFTWARE(CPU_MIGRATIONS)},
};

static bool read_number(const struct host *host, const char *path, uint64_t *number)
{
    return parse_unsigned(or_else(host_line(host, path), ""), number);
}

/* The type of this core's own PMU on a hybrid CPU, or 0. */
static uint64_t hybrid_pmu(const struct host *host)
{
    const char *pmu = same_text(host->cpu.core_type, "E-core") ? "cpu_atom" : "cpu_core";
    uint64_t type;
    return host->hybrid && read_number(host, textf(SOURCES "/%s/type", pmu), &type) ? type : 0;
}

/* In a mount that is attached nowhere, so that nobody else sees it. It needs root and Linux 5.2. */
static FILE *open_in_own_tracefs(const char *path)
{
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);

    syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0);
    int root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    int fd = openat(root, path, O_RDONLY | O_CLOEXEC);
    close(root);
    close(context);
    return fd < 0 ? NULL : fdopen(fd, "r");
}

static FILE *open_tracepoint(const struct host *host, const char *name, const char *file)
{
    int group = (int)strcspn(name, ":");
    const char *path = textf("tracing/events/%.*s/%s/%s", group, name, name + group + 1, file);
    FILE *found = open_under_root(host, textf("/sys/kernel/%s", path));

    if (!found)
        found = open_under_root(host, textf("/sys/kernel/debug/%s", path));
    return found || host->root[0] ? found : open_in_own_tracefs(path + strlen("tracing/"));
}

static int find_tracepoint(const struct host *host, const char *name, struct perf_event *event)
{
    const char *id = line_after(open_tracepoint(host, name, "id"), "");

    event->type = PERF_TYPE_TRACEPOINT;
    if (id && parse_unsigned(id, &event->config))
        return STATUS_OK;
    return UNAVAILABLE("its id cannot be read; check the name, and run as root with tracefs "
                       "mounted on /sys/kernel/tracing");
}

size_t perf_field_offset(const struct host *host, const char *tracepoint, const char *field)
{
    FILE *file = open_tracepoint(host, tracepoint, "format");

    return strtoul(or_else(line_after(file, textf(" %s;\toffset:", field)), "0"), NULL, 10);
}

/* An event that a PMU lists, such as msr/smi/. Its description is terms like "event=0x3c". */
static int find_listed(const struct host *host, const char *name, struct perf_event *event)
{
    int length = (int)strcspn(name, "/");
    const char *pmu = textf(SOURCES "/%.*s", length, name), *own = name + length + 1;
    const char *terms = host_line(host, textf("%s/events/%.*s", pmu, (int)strcspn(own, "/"), own));
    uint64_t type;
    if (!read_number(host, textf("%s/type", pmu), &type) || !terms)
        return UNAVAILABLE("no PMU of this host lists it");
    event->type = (uint32_t)type;
    for (char *rest = text_copy(terms); rest;) {
        char *value = strsep(&rest, ",");
        const char *term = strsep(&value, "=");
        const char *layout = or_else(host_line(host, textf("%s/format/%s", pmu, term)), "");
        uint64_t bits = value ? strtoull(value, NULL, 0) : 1;
        if (!starts_with(layout, "config:") || (strchr(layout, ',') && bits > UINT8_MAX))
            return UNAVAILABLE("its layout is unusual; give its raw code");
        event->config |= bits << strtoul(layout + strlen("config:"), NULL, 10) % 64;
    }
    return STATUS_OK;
}

int perf_find(const struct host *host, const char *name, struct perf_event *event)
{
    struct suggestion nearest = {0};
    uint64_t pmu = hybrid_pmu(host);

    *event = (struct perf_event){0};
    for (size_t i = 0; i < COUNT(generic); i++) {
        suggest(&nearest, name, generic[i].name);
        if (!same_text(name, generic[i].name))
            continue;
        event->type = generic[i].type;
        event->config = generic[i].config;
        if (event->type != PERF_TYPE_SOFTWARE)
            event->config |= pmu << 32;
        return STATUS_OK;
    }
    if (name[0] == 'r' && parse_unsigned(textf("0x%s", name + 1), &event->config)) {
        event->type = pmu ? (uint32_t)pmu : PERF_TYPE_RAW;
        return STATUS_OK;
    }
    if (strchr(name, '/'))
        return find_listed(host, name, event);
    /* A letter or two after the colon is one of perf's modifiers. */
    if (strchr(name, ':') && strlen(strchr(name, ':')) > strlen(":uk"))
        return find_tracepoint(host, name, event);
    return REFUSE("unknown counter '%s'%s Give a vendor's event by its raw code, as in r80c5, and "
                  "no modifier",
                  name, suggestion_text(&nearest));
}

/* Debian's kernels want CAP_SYS_ADMIN from level 3 on. */
static int refuse_unprivileged(void)
{
    const char *level =
        or_else(line_after(fopen("/proc/sys/kernel/perf_event_paranoid", "re"), ""), "unknown");

    return UNAVAILABLE("kernel.perf_event_paranoid is %s, so counting in the kernel needs root%s",
                       level, strtol(level, NULL, 10) < 3 ? " or CAP_PERFMON" : "");
}

/*
 * If the kernel were excluded, a tracepoint would count 0 and most of an exit would be missed. If
 * the guest were, KVM on Intel would switch the PMU at every exit, and so change what is timed.
 */
static struct perf_event_attr attributes_of(struct perf_event event)
{
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = event.type,
                                    .config = event.config,
                                    .exclude_kernel = event.is_in_user_mode};
}

int perf_open(struct perf_event event, pid_t thread, int cpu, int *fd)
{
    struct perf_event_attr attributes = attributes_of(event);

    attributes.pinned = 1;
    *fd = (int)syscall(SYS_perf_event_open, &attributes, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (*fd >= 0)
        return STATUS_OK;
    if (errno == EACCES || errno == EPERM)
        return refuse_unprivileged();
    if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV)
        return UNAVAILABLE("this host has no PMU that counts it");
    return UNAVAILABLE("perf_event_open refused it: %s", strerror(errno));
}

int perf_follow(struct perf_event event, pid_t thread, bool from_exec)
{
    struct perf_event_attr attributes = attributes_of(event);

    attributes.inherit = 1;
    attributes.disabled = attributes.enable_on_exec = from_exec;
    return (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_read(int fd, uint64_t *count)
{
    return read(fd, count, sizeof(*count)) == sizeof(*count);
}
