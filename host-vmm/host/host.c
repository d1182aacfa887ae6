/* Reads the host's state from /proc, /sys and CPUID. */
#include "host-vmm/host/host.h"

#include "lib/method/catalogue.h"

#define CPUS "/sys/devices/system/cpu"

const char *host_vulnerability(const struct host *host, const char *name)
{
    return or_else(property_find(&host->vulnerabilities, name), "");
}

static void read_folder(const struct host *host, const char *folder, const char *prefix,
                        struct properties *into)
{
    struct texts names = folder_names(textf("%s%s", host->root, folder), "[!.]*");

    EACH(name, names) {
        const char *line = host_line(host, textf("%s/%s", folder, name));

        if (line)
            PUSH(*into, ((struct property){textf("%s%s", prefix, name), line}));
    }
}

bool host_counts_exits(const struct host *host)
{
    return same_text(host->module, "vmx") || same_text(host->module, "svm");
}

bool host_is_silicon(const struct host *host)
{
    return !host->nested && !host->emulated && !same_text(host->backend, "pvm");
}

/* The rest of a kernel command line can hold disk UUIDs and host names. */
static void read_boot_options(struct host *host)
{
    static const char *const relevant[] = {"mitigations=",
                                           "vmscape=",
                                           "spectre_",
                                           "nospectre_",
                                           "spec_",
                                           "nospec_",
                                           "retbleed=",
                                           "l1tf=",
                                           "mds=",
                                           "tsx",
                                           "tsa=",
                                           "mmio_stale_data=",
                                           "reg_file_data_sampling=",
                                           "indirect_target_selection=",
                                           "srbds=",
                                           "gather_data_sampling=",
                                           "pti=",
                                           "nopti",
                                           "nosmt",
                                           "isolcpus=",
                                           "nohz_full=",
                                           "tsc=",
                                           "idle=",
                                           "kvm",
                                           "noibrs",
                                           "noibpb",
                                           "clearcpuid=",
                                           "setcpuid=",
                                           "ssbd=",
                                           "l1d_flush=",
                                           "intel_idle.",
                                           "processor.max_cstate=",
                                           "intel_pstate=",
                                           "amd_pstate="};
    char *rest = text_copy(or_else(host_line(host, "/proc/cmdline"), ""));
    SCOPED(texts) kept = {0}, others = {0};
    for (const char *word; (word = strsep(&rest, " ")) && strcmp(word, "--") != 0;) {
        /* The kernel takes - for _ in a name. */
        SCOPED_POINTER(char) name = text_copy(word);
        for (char *dash = name; (dash = strchr(dash, '-'));)
            *dash = '_';
        bool is_relevant = false;
        for (size_t i = 0; i < COUNT(relevant); i++)
            is_relevant |= starts_with(name, relevant[i]);
        if (is_relevant)
            PUSH(kept, word);
        else if (!starts_with(name, "BOOT_IMAGE=") && !starts_with(name, "initrd="))
            PUSH(others, word);
    }
    host->other_boot_options = texts_join(&others, " ");
    host->boot_options = texts_join(&kept, " ");
}

static void read_backend(struct host *host)
{
    static const char *const modules[][2] = {
        {"kvm_intel", "vmx"}, {"kvm_amd", "svm"}, {"kvm_pvm", "pvm"}};
    read_folder(host, "/sys/module/kvm/parameters", "kvm.", &host->kvm_parameters);
    host->module = "none";
    /* A kernel with both vendors built in lists both, and only one of them started. */
    size_t other_vendor = host->cpu.features & FEATURE_AMD ? 0 : 1;
    for (size_t i = 0; i < COUNT(modules); i++) {
        size_t before = host->kvm_parameters.count;
        if (i != other_vendor)
            read_folder(host, textf("/sys/module/%s/parameters", modules[i][0]),
                        textf("%s.", modules[i][0]), &host->kvm_parameters);
        if (host->kvm_parameters.count > before)
            host->module = modules[i][1];
    }
    host->emulated = cpu_is_emulated(&host->cpu);
    host->backend = host->emulated ? "emulated" : host->module;
    host->nested = (host->cpu.features & FEATURE_HYPERVISOR) != 0;
}

/* Tests of a hang shorten it. */
static double watchdog_seconds(const struct host *host)
{
    double given = strtod(or_else(getenv("EXITBENCH_WATCHDOG"), "0"), NULL);

    if (given > 0)
        return given;
    return host->emulated ? 60 : 3;
}

struct clock_pair {
    double seconds;
    uint64_t tsc;
};

/* The tightest of several readings, in case we are preempted within one. */
static struct clock_pair read_both_clocks(void)
{
    struct clock_pair best = {0};
    uint64_t tightest = UINT64_MAX;

    for (int attempt = 0; attempt < 5; attempt++) {
        uint64_t before = fenced_tsc();
        double now = seconds_now();
        uint64_t span = fenced_tsc() - before;
        if (span < tightest) {
            tightest = span;
            best = (struct clock_pair){now, before + span / 2};
        }
    }
    return best;
}

static void read_clocks(struct host *host)
{
    const char *no_turbo = host_line(host, CPUS "/intel_pstate/no_turbo");
    const char *boost = host_line(host, CPUS "/cpufreq/boost");

    host->governor = host_line(host, textf(CPUS "/cpu%d/cpufreq/scaling_governor", host->number));
    host->clocksource =
        host_line(host, "/sys/devices/system/clocksource/clocksource0/current_clocksource");
    if (no_turbo)
        host->turbo = no_turbo[0] == '0' ? "on" : "off";
    else if (boost)
        host->turbo = boost[0] == '0' ? "off" : "on";

    struct clock_pair start = read_both_clocks();
    while (seconds_now() < start.seconds + 0.005) {
    }
    struct clock_pair end = read_both_clocks();
    host->tsc_hz = (double)(end.tsc - start.tsc) / (end.seconds - start.seconds);
    host->tsc_step = tsc_step_measure();
}

/* A hypervisor may hide a sibling. With none below, the kernel knows whether there is one. */
static void choose_core_probe(struct host *host)
{
    struct cpu real;

    if (host->emulated)
        return;
    int sibling = sibling_of(host, host->number);
    bool has_no_sibling =
        sibling == host->number || (sibling < 0 && !same_text(or_else(host->smt, "on"), "on"));
    cpu_describe(&real, cpuid_native, NULL);
    host->core_probe =
        !host->nested && has_no_sibling ? CORE_PROBE_NEEDLESS : core_probe_for(&real);
}

static void ask_about_verw(struct host *host)
{
    static const char *const flaws[] = {"mds", "tsx_async_abort", "mmio_stale_data",
                                        "reg_file_data_sampling"};
    bool is_immune = same_text(host_vulnerability(host, "mds"), "Not affected");
    bool is_patched = starts_with(host_vulnerability(host, "tsa"), "Mitigation");

    for (size_t i = 0; i < COUNT(flaws); i++)
        is_immune &=
            is_one_of(host_vulnerability(host, flaws[i]),
                      (const char *[]){"", "Not affected", "Vulnerable: No microcode", NULL});
    cpu_correct_verw(&host->cpu, is_patched, is_immune);
}

int host_read(struct host *host, int number)
{
    memset(host, 0, sizeof(*host));
    host->root = or_else(getenv("EXITBENCH_ROOT"), "");
    TRY(cpus_choose(host, number));

    TRY(cpu_pin(host->number));
    host_describe_cpu(host, host->number, &host->cpu);
    host->model = host_field(host, "/proc/cpuinfo", "model name");
    host->vendor = host_field(host, "/proc/cpuinfo", "vendor_id");
    host->microcode = host_field(host, "/proc/cpuinfo", "microcode");
    const char *features = host_field(host, "/proc/self/status", "x86_Thread_features");
    const char *flags = host_field(host, "/proc/cpuinfo", "flags");
    static const char *const entry_features[] = {"PTI", "FRED", "ERAPS"};
    for (size_t i = 0; i < COUNT(entry_features); i++)
        if (strcasestr(textf(" %s ", flags), textf(" %s ", entry_features[i])))
            host->entry_features[i] = entry_features[i];
    host->shadow_stack = strstr(features, "shstk") != NULL;
    host->kernel = host_line(host, "/proc/sys/kernel/osrelease");
    host->smt = host_line(host, CPUS "/smt/control");
    read_boot_options(host);
    read_folder(host, CPUS "/vulnerabilities", "", &host->vulnerabilities);
    ask_about_verw(host);
    read_backend(host);
    host->timeout = watchdog_seconds(host);
    read_clocks(host);
    choose_core_probe(host);
    cpus_use(&host->allowed);
    return STATUS_OK;
}

const char *qemu_find(const char *name)
{
    /* Enterprise Linux has only the last. */
    static const char *const usual[] = {"qemu-system-x86_64", "qemu-kvm", "/usr/libexec/qemu-kvm"};

    if (name)
        return program_find(name) ? name : NULL;
    for (size_t i = 0; i < COUNT(usual); i++)
        if (program_find(usual[i]))
            return usual[i];
    return NULL;
}
