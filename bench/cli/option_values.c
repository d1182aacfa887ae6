/* Every option, with the check of its value. */
#include "bench/cli/option_values.h"

#include <stdlib.h>
#include <string.h>

#include "guest/abi.h"
#include "host-vmm/base/text.h"

#define OPTION(name) static int name(struct options *options, char *value, struct error *error)

static int split(struct names *names, char *list, struct error *error)
{
    for (char *item; (item = strsep(&list, ","));) {
        item = trim(item);
        if (!item[0] || names->count == COUNT(names->items))
            return FAIL(error, STATUS_USAGE, "give up to %d names with one comma between them",
                        MAX_MITIGATIONS);
        names->items[names->count++] = item;
    }
    return STATUS_OK;
}

static int whole(const char *text, uint64_t lowest, uint64_t highest, uint64_t *value,
                 struct error *error)
{
    if (!parse_unsigned(text, value) || *value < lowest || *value > highest)
        return FAIL(error, STATUS_USAGE, "give a whole number from %lu to %lu", lowest, highest);
    return STATUS_OK;
}

/* Returns the text after the number, or NULL. */
static const char *decimal(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end > text && end <= text + strspn(text, "0123456789.eE+") && *value < 1e15 ? end : NULL;
}

OPTION(mitigation)
{
    return split(&options->request.mitigations, value, error);
}

OPTION(exits)
{
    return split(&options->request.exits, value, error);
}

OPTION(site)
{
    options->request.site = strcmp(value, "guest") == 0 ? SITE_GUEST : SITE_VMM;
    if (options->request.site == SITE_VMM && strcmp(value, "vmm") != 0)
        return FAIL(error, STATUS_USAGE, "give vmm or guest");
    return STATUS_OK;
}

OPTION(time_budget)
{
    double *seconds = &options->request.seconds;
    const char *rest = decimal(value, seconds);
    if (!rest || (*rest && strcmp(rest, "s") != 0) || *seconds <= 0 || *seconds > 86400)
        return FAIL(error, STATUS_USAGE,
                    "give a number of seconds above 0 and up to 86400, such as 2 or 0.5");
    return STATUS_OK;
}

OPTION(launches)
{
    return whole(value, 1, MAX_LAUNCHES, &options->request.launches, error);
}

OPTION(cpu)
{
    uint64_t number;
    TRY(whole(value, 0, INT32_MAX, &number, error));
    options->request.cpu = (int)number;
    return STATUS_OK;
}

OPTION(seed)
{
    options->seed_given = true;
    /* Larger integers do not survive every JSON reader. */
    return whole(value, 0, BIT(53) - 1, &options->request.seed, error);
}

OPTION(ibpb_route)
{
    static const char *const names[] = {
        [ROUTE_NONE] = "auto", [ROUTE_KVM] = "kvm", [ROUTE_PRCTL] = "prctl", [ROUTE_MSR] = "msr"};
    for (enum route_kind kind = 0; kind < COUNT(names); kind++) {
        if (strcmp(value, names[kind]) == 0) {
            options->request.ibpb_route = kind;
            return STATUS_OK;
        }
    }
    return FAIL(error, STATUS_USAGE, "give kvm, prctl or msr");
}

OPTION(guest_spec_ctrl)
{
    bool as_host = strcmp(value, "host") == 0;
    options->request.spec_ctrl_mode = as_host ? SPEC_CTRL_AS_HOST : SPEC_CTRL_GIVEN;
    if (!as_host && !parse_unsigned(value, &options->request.spec_ctrl))
        return FAIL(error, STATUS_USAGE, "give host, or a number such as 0x401");
    return STATUS_OK;
}

OPTION(workload)
{
    return split(&options->request.workloads, value, error);
}

OPTION(vcpus)
{
    struct names *counts = &options->request.vcpus;
    uint64_t count;
    TRY(split(counts, value, error));
    for (size_t i = 0; i < counts->count; i++)
        TRY(whole(counts->items[i], 1, IO_MAX_VCPUS, &count, error));
    return STATUS_OK;
}

OPTION(depth)
{
    return whole(value, 1, IO_MAX_DEPTH, &options->request.depth, error);
}

OPTION(ioeventfd)
{
    struct names *modes = &options->request.ioeventfd;
    TRY(split(modes, value, error));
    for (size_t i = 0; i < modes->count; i++)
        if (strcmp(modes->items[i], "on") != 0 && strcmp(modes->items[i], "off") != 0)
            return FAIL(error, STATUS_USAGE, "give on, off or off,on");
    return STATUS_OK;
}

OPTION(fail_above)
{
    const char *rest = decimal(value, &options->limit);
    if (!rest || (*rest && strcmp(rest, "%") != 0 && strcmp(rest, "cycles") != 0))
        return FAIL(error, STATUS_USAGE,
                    "give a percentage such as 3%% or a number of cycles such as 50");
    options->has_limit = true;
    options->limit_is_percent = *rest == '%';
    return STATUS_OK;
}

OPTION(rate)
{
    const char *rest = decimal(value, &options->rate);
    options->rates_given++;
    if (rest && *rest && !rest[1] && strchr("kKM", *rest))
        options->rate *= *rest++ == 'M' ? 1e6 : 1e3;
    if (!rest || *rest || options->rate <= 0)
        return FAIL(error, STATUS_USAGE,
                    "give exits a second as a number above 0, such as 50000 or 50k");
    return STATUS_OK;
}

OPTION(total_rate)
{
    options->rate_is_total = true;
    return rate(options, value, error);
}

OPTION(format)
{
    return format_find(value, &options->format, error);
}

/* Options whose value needs no check. */
#define PLAIN(name, assignment)                                                                    \
    OPTION(name)                                                                                   \
    {                                                                                              \
        (void)value, (void)error;                                                                  \
        options->assignment;                                                                       \
        return STATUS_OK;                                                                          \
    }

PLAIN(baseline, request.baseline = value)
PLAIN(unverified, request.unverified = true)
PLAIN(hold, request.hold = true)
PLAIN(qemu, request.qemu = value)
PLAIN(show, request.show = value)
PLAIN(rate_file, rate_file = value)
PLAIN(save, save = value)
PLAIN(help, help = true)
PLAIN(help_names, help_names = value)
PLAIN(version, version = true)

#define TIMING (FOR_MEASURE | FOR_WRAP | FOR_IO)

const struct option_spec option_specs[] = {
    {"mitigation", "LIST", TIMING | FOR_VERIFY, "names, files of your own, or all", mitigation},
    {"exit", "LIST", FOR_MEASURE, "names or all (default outl)", exits},
    {"site", "vmm|guest", FOR_MEASURE | FOR_LIST, "where the mitigation runs (default vmm)", site},
    {"baseline", "NAME", TIMING | FOR_REPORT, "also compare each row with this one", baseline},
    {"time", "SECONDS", FOR_MEASURE | FOR_IO, "the whole measuring budget", time_budget},
    {"launches", "N", TIMING, "fresh processes; a verdict needs 10", launches},
    {"cpu", "N", TIMING | FOR_LIST | FOR_DOCTOR | FOR_VERIFY | FOR_ISOLATION, "the CPU to use",
     cpu},
    {"seed", "N", TIMING | FOR_VERIFY, "repeats a run's order and placement", seed},
    {"ibpb-route", "ROUTE", TIMING | FOR_LIST | FOR_VERIFY,
     "kvm, prctl, or msr (root; taints the kernel)", ibpb_route},
    {"unverified", NULL, TIMING | FOR_LIST, "give figures whose effect was not shown", unverified},
    {"guest-spec-ctrl", "N|host", FOR_MEASURE, "the guest's SPEC_CTRL (default untouched)",
     guest_spec_ctrl},
    {"show", "NAME", FOR_LIST, "print the code of one mitigation", show},
    {"hold", NULL, FOR_WRAP, "keep one mitigation on for the whole run", hold},
    {"workload", "LIST", FOR_IO, "disk-read, disk-write, net-user, net-tap, net-vhost", workload},
    {"vcpus", "LIST", FOR_IO, "vCPU counts (default 1,4)", vcpus},
    {"depth", "N", FOR_IO, "requests in flight a vCPU (default 8)", depth},
    {"ioeventfd", "LIST", FOR_IO, "on, off or both (default off,on)", ioeventfd},
    {"qemu", "PROGRAM", FOR_IO, "default qemu-system-x86_64", qemu},
    {"fail-above", "N[%]", FOR_COMPARE, "status 1 if a row is slower by more", fail_above},
    {"rate", "N", FOR_ESTIMATE, "userspace exits a second", rate},
    {"total-rate", "N", FOR_ESTIMATE, "all exits a second: gives an upper bound", total_rate},
    {"kvm-stat", "LOG", FOR_ESTIMATE, "take the rate from kvm_stat's output", rate_file},
    {"format", "FORMAT", FOR_ALL, "text, json, csv, markdown or html", format},
    {"save", "FILE", FOR_ALL, "also write the JSON record to FILE", save},
    {"help", NULL, FOR_ALL, "this text", help},
    {"help-names", "KIND", FOR_ALL, "names of kind exit or mitigation, one a line", help_names},
    {"version", NULL, FOR_ALL, "the program's version", version},
    {0},
};
