/* The msr device: reading it, and explaining why a write would be refused. */
#include "host-vmm/host/host.h"

/* Both refusals give EPERM, so only these files tell them apart. */
static int check_writes_allowed(const struct host *host)
{
    const char *lockdown = host_line(host, "/sys/kernel/security/lockdown");

    if (lockdown && !strstr(lockdown, "[none]"))
        return UNAVAILABLE("kernel lockdown forbids MSR writes; --ibpb-route=kvm works under it");
    if (same_text(host_line(host, "/sys/module/msr/parameters/allow_writes"), "off"))
        return UNAVAILABLE(
            "the msr module has allow_writes=off; --ibpb-route=kvm does not need it");
    return STATUS_OK;
}

int msr_open(const struct host *host, int number, bool writing, int *fd)
{
    if (writing)
        TRY(check_writes_allowed(host));
    const char *path = textf("%s/dev/cpu/%d/msr", host->root, number);
    *fd = open(path, (writing ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (*fd >= 0)
        return STATUS_OK;
    if (errno == ENOENT)
        return UNAVAILABLE("there is no msr device (modprobe msr)");
    return UNAVAILABLE("the msr device needs root: %s", strerror(errno));
}

int msr_read(const struct host *host, int number, uint32_t index, uint64_t *value)
{
    int fd;
    TRY(msr_open(host, number, false, &fd));
    ssize_t got = pread(fd, value, sizeof(*value), index);
    close(fd);
    if (got != sizeof(*value))
        return UNAVAILABLE("the CPU has no MSR %#x", index);
    return STATUS_OK;
}

enum spec_ctrl_source host_spec_ctrl(const struct host *host, uint64_t *value)
{
    /* STIBP and SSBD follow the task, so the read must run on the CPU that it reads. */
    bool read = QUIETLY(cpu_pin(host->number)) == STATUS_OK &&
                QUIETLY(msr_read(host, host->number, MSR_SPEC_CTRL, value)) == STATUS_OK;
    cpus_use(&host->allowed);
    if (read)
        return SPEC_CTRL_READ;

    const char *v2 = host_vulnerability(host, "spectre_v2");
    const char *bypass = host_field(host, "/proc/self/status", "Speculation_Store_Bypass");
    const char *indirect = host_field(host, "/proc/self/status", "SpeculationIndirectBranch");
    *value = 0;
    /* These words take the place of the whole line, though IBRS and the rest stay on. */
    if (strstr(v2, "Vulnerable: eIBRS"))
        return SPEC_CTRL_UNKNOWN;
    /* AMD's Automatic IBRS has the same words in sysfs but lives in EFER. */
    if (host->cpu.features & FEATURE_INTEL &&
        (strstr(v2, "Mitigation: Enhanced") || strstr(v2, "Mitigation: IBRS")))
        *value |= SPEC_CTRL_IBRS;
    if (strstr(v2, "BHI_DIS_S"))
        *value |= SPEC_CTRL_BHI_DIS_S;
    if (strstr(v2, "Retpolines") && host->cpu.features & FEATURE_RRSBA_CTRL)
        *value |= SPEC_CTRL_RRSBA_DIS_S;
    if (strstr(v2, "STIBP: always-on") || strstr(v2, "STIBP: forced") ||
        (strstr(v2, "STIBP: conditional") && strstr(indirect, "disabled")))
        *value |= SPEC_CTRL_STIBP;
    if (strstr(bypass, "mitigated"))
        *value |= SPEC_CTRL_SSBD;
    *value &= host->cpu.spec_ctrl_bits;
    return SPEC_CTRL_INFERRED;
}
