/* Chooses the CPU that measures, and pins to it. */
#include "host-vmm/host/host.h"

#define SIBLINGS "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list"

/* Reads a list such as "0-3,8". */
static bool read_set(const struct host *host, const char *path, cpu_set_t *set)
{
    SCOPED_POINTER(char) line = text_copy(or_else(host_line(host, path), ""));
    uint64_t first, last;
    CPU_ZERO(set);
    for (char *rest = line; rest;) {
        const char *cursor = strsep(&rest, ",");
        if (!scan_unsigned(&cursor, &first))
            break;
        last = first;
        if (*cursor == '-')
            last = strtoull(cursor + 1, NULL, 10);
        for (uint64_t n = first; n <= last && n < CPU_SETSIZE; n++)
            CPU_SET(n, set);
    }
    return CPU_COUNT(set) > 0;
}

/* The last one: CPU 0 takes most interrupts. */
static int last_in_both(const cpu_set_t *a, const cpu_set_t *b)
{
    for (size_t n = CPU_SETSIZE; n-- > 0;)
        if (CPU_ISSET(n, a) && CPU_ISSET(n, b))
            return (int)n;
    return -1;
}

struct recorded_cpu {
    const struct host *host;
    int number;
};

static void find_recorded_leaf(FILE *file, uint32_t leaf, uint32_t subleaf, struct cpuid *found)
{
    char line[128];

    while (file && fgets(line, sizeof(line), file)) {
        uint32_t words[6];
        char *cursor = line;
        for (size_t i = 0; i < COUNT(words); i++)
            words[i] = (uint32_t)strtoul(cursor, &cursor, 16);
        if (words[0] == leaf && words[1] == subleaf)
            *found = (struct cpuid){words[2], words[3], words[4], words[5]};
    }
    if (file)
        fclose(file);
}

/* A replaced root brings its own CPUID: see tests/fixtures/hosts/README.md. */
static struct cpuid recorded_cpuid(const void *from, uint32_t leaf, uint32_t subleaf)
{
    const struct recorded_cpu *cpu = from;
    struct cpuid found = {0};

    find_recorded_leaf(open_under_root(cpu->host, "/cpuid"), leaf, subleaf, &found);
    find_recorded_leaf(open_under_root(cpu->host, textf("/cpuid-%d", cpu->number)), leaf, subleaf,
                       &found);
    return found;
}

bool host_describe_cpu(const struct host *host, int number, struct cpu *cpu)
{
    if (host->root[0]) {
        cpu_describe(cpu, recorded_cpuid, &(struct recorded_cpu){host, number});
        return true;
    }
    if (QUIETLY(cpu_pin(number)))
        return false;
    cpu_describe(cpu, cpuid_native, NULL);
    return true;
}

/* Linux names the two kinds only for models that its PMU driver knows. CPUID always does. */
static bool sort_cores(const struct host *host, const cpu_set_t *online, cpu_set_t *performance,
                       cpu_set_t *efficient)
{
    struct cpu cpu;

    if (read_set(host, "/sys/devices/cpu_core/cpus", performance) &&
        read_set(host, "/sys/devices/cpu_atom/cpus", efficient))
        return true;
    CPU_ZERO(performance);
    CPU_ZERO(efficient);
    for (size_t n = 0; n < CPU_SETSIZE; n++) {
        if (!CPU_ISSET(n, online) || !host_describe_cpu(host, (int)n, &cpu))
            continue;
        if (!(cpu.features & FEATURE_HYBRID))
            break;
        CPU_SET(n, cpu.core_type[0] == 'P' ? performance : efficient);
    }
    cpus_use(&host->allowed);
    return CPU_COUNT(performance) && CPU_COUNT(efficient);
}

static void find_node(struct host *host)
{
    cpu_set_t nodes, cpus;

    host->node = -1;
    host->nearby = host->peers;
    read_set(host, "/sys/devices/system/node/online", &nodes);
    for (size_t node = 0; node < CPU_SETSIZE; node++) {
        if (!CPU_ISSET(node, &nodes) ||
            !read_set(host, textf("/sys/devices/system/node/node%zu/cpulist", node), &cpus) ||
            !CPU_ISSET((size_t)host->number, &cpus))
            continue;
        host->node = (int)node;
        CPU_AND(&host->nearby, &host->peers, &cpus);
    }
}

int cpus_choose(struct host *host, int number)
{
    cpu_set_t online, performance, efficient;
    if (sched_getaffinity(0, sizeof(host->allowed), &host->allowed) != 0)
        return UNAVAILABLE("cannot read the CPU affinity: %s; the limit is %d CPUs",
                           strerror(errno), CPU_SETSIZE);
    /* A described host may have none of the CPUs that we were started on. It has the first. */
    if (host->root[0])
        CPU_SET(0, &host->allowed);
    if (!read_set(host, "/sys/devices/system/cpu/online", &online))
        online = host->allowed;
    host->hybrid = sort_cores(host, &online, &performance, &efficient);
    if (number < 0 && host->hybrid)
        number = last_in_both(&host->allowed, &performance);
    if (number < 0)
        number = last_in_both(&host->allowed, &online);
    if (number < 0 || number >= CPU_SETSIZE || !CPU_ISSET((size_t)number, &online))
        return REFUSE("CPU %d is offline or does not exist; choose one that "
                      "/sys/devices/system/cpu/online lists",
                      number);
    host->number = number;
    host->peers = online;
    host->online_cpus = CPU_COUNT(&online);
    host->other_type = -1;
    if (host->hybrid) {
        bool is_performance = CPU_ISSET((size_t)number, &performance);
        host->peers = is_performance ? performance : efficient;
        host->other_type = last_in_both(&host->allowed, is_performance ? &efficient : &performance);
    }
    find_node(host);
    return STATUS_OK;
}

cpu_set_t cpus_near(const struct host *host, int wanted)
{
    cpu_set_t cpus;

    CPU_AND(&cpus, &host->allowed, &host->nearby);
    if (CPU_COUNT(&cpus) < wanted)
        CPU_AND(&cpus, &host->allowed, &host->peers);
    return cpus;
}

int cpu_alternative(const struct host *host, int number)
{
    enum { CANDIDATES = 4 };
    cpu_set_t cpus = cpus_near(host, 0);
    int seen = 1;

    for (int other = host->number - 1; other >= 0 && seen < CANDIDATES; other--) {
        if (!CPU_ISSET((size_t)other, &cpus))
            continue;
        if (other < number)
            return other;
        seen++;
    }
    return host->number;
}

int sibling_of(const struct host *host, int number)
{
    cpu_set_t threads;

    if (!read_set(host, textf(SIBLINGS, number), &threads))
        return -1;
    CPU_CLR((size_t)number, &threads);
    return CPU_COUNT(&threads) ? last_in_both(&threads, &threads) : number;
}

bool cpu_ticks(const struct host *host, int number, double *idle, double *all)
{
    enum { IDLE = 3, IO_WAIT = 4, FIELDS = 8 }; /* the fields after these repeat some of them */
    char *cursor = (char *)line_after(open_under_root(host, "/proc/stat"), textf("cpu%d ", number));

    *idle = *all = 0;
    for (int field = 0; cursor && field < FIELDS; field++) {
        double ticks = strtod(cursor, &cursor);
        *all += ticks;
        *idle += field == IDLE || field == IO_WAIT ? ticks : 0;
    }
    return cursor != NULL;
}

long core_of(const struct host *host, int number)
{
    const char *threads = host_line(host, textf(SIBLINGS, number));

    return threads ? strtol(threads, NULL, 10) : number;
}

int cpu_for_peer(const struct host *host, int number)
{
    long own_core = core_of(host, number);
    cpu_set_t cpus = cpus_near(host, 2);
    int sibling = -1;

    for (int step = 1; step < CPU_SETSIZE; step++) {
        int other = (number - step + CPU_SETSIZE) % CPU_SETSIZE;

        if (!CPU_ISSET((size_t)other, &cpus))
            continue;
        if (core_of(host, other) != own_core)
            return other;
        sibling = other;
    }
    return sibling;
}

cpu_set_t only_cpu(int number)
{
    cpu_set_t set = {0};

    CPU_SET((size_t)number, &set);
    return set;
}

int cpu_pin(int number)
{
    cpu_set_t set = only_cpu(number);

    if (sched_setaffinity(0, sizeof(set), &set) != 0)
        return REFUSE("cannot run on CPU %d: it is offline or outside this process's cpuset; "
                      "choose another with --cpu",
                      number);
    return STATUS_OK;
}

void cpus_use(const cpu_set_t *set)
{
    sched_setaffinity(0, sizeof(*set), set);
}
