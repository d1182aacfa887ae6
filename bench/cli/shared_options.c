/* The options that several commands take. */
#include "bench/cli/shared_options.h"

#include "bench/assemble/object.h"
#include "bench/report/formats.h"
#include "host-vmm/sites/driver.h"

static int parse_site(UNUSED const struct option_spec *spec, void *field, char *value,
                      struct error *error)
{
    const struct site *site = site_find(value);
    const struct site_driver *driver = site ? site_driver(site) : NULL;
    if ((!driver || !driver->is_option) && !same_text(value, "host"))
        return FAIL(error, STATUS_USAGE, "give vmm or guest");
    *(const struct site **)field = site;
    return STATUS_OK;
}

static int parse_cpu(const struct option_spec *spec, void *field, char *value, struct error *error)
{
    uint64_t number;
    TRY(parse_whole(spec, &number, value, error));
    *(int *)field = (int)number;
    return STATUS_OK;
}

static int parse_route(UNUSED const struct option_spec *spec, void *field, char *value,
                       struct error *error)
{
    enum route_kind *kind = field;
    for (*kind = ROUTE_NONE; *kind < ROUTE_KINDS; *kind += 1)
        if (same_text(value, or_else(route_name(*kind), "auto")))
            return STATUS_OK;
    return FAIL(error, STATUS_USAGE, "give kvm, prctl or msr");
}

static int parse_spec_ctrl(UNUSED const struct option_spec *spec, void *field, char *value,
                           struct error *error)
{
    struct spec_ctrl_request *request = field;
    request->mode = same_text(value, "host") ? SPEC_CTRL_AS_HOST : SPEC_CTRL_GIVEN;
    if (request->mode == SPEC_CTRL_GIVEN && !parse_unsigned(value, &request->value))
        return FAIL(error, STATUS_USAGE, "give host, or a number such as 0x401");
    return STATUS_OK;
}

static int parse_precision(const struct option_spec *spec, void *field, char *value,
                           struct error *error)
{
    const struct amount *amount = field;
    TRY(parse_amount(spec, field, value, error));
    return amount->value > 0 ? STATUS_OK : FAIL(error, STATUS_USAGE, "give a number above 0");
}

static int parse_probe(UNUSED const struct option_spec *spec, void *field, char *value,
                       struct error *error)
{
    enum probe *probe = field;

    *probe = choice_named(probe_names, value);
    if (*probe != PROBE_HISTORY && *probe != PROBE_RETURNS)
        return FAIL(error, STATUS_USAGE, "give history or returns");
    return STATUS_OK;
}

static int parse_assembly(UNUSED const struct option_spec *spec, void *field, char *value,
                          UNUSED struct error *error)
{
    for (char *end = value; (end = strchr(end, '\n'));)
        *end = ';';
    PUSH(*(struct texts *)field, textf(ASSEMBLY_PREFIX "%s", value));
    return STATUS_OK;
}

static int parse_format(UNUSED const struct option_spec *spec, void *field, char *value,
                        struct error *error)
{
    return format_find(value, field, error);
}

#define IN_CALL(member) .offset = offsetof(struct call, member)

const struct option_spec shared_options[] = {
    {"mitigation", "LIST", "names, files of your own, or all", parse_list,
     IN_CALL(request.mitigations)},
    {"asm", "TEXT", "a few instructions as a mitigation", parse_assembly,
     IN_CALL(request.mitigations)},
    {"probe", "NAME", "history or returns: the effect to look for", parse_probe,
     IN_CALL(request.probe)},
    {"site", "vmm|guest", "where the mitigation runs (default vmm)", parse_site,
     IN_CALL(request.site)},
    {"baseline", "NAME", "also compare each row with this one", parse_text,
     IN_CALL(request.baseline)},
    {"label", "TEXT", "a name for this run, such as a commit", parse_text, IN_CALL(request.label)},
    {"time", "SECONDS", "the time to measure for", parse_seconds, IN_CALL(request.seconds)},
    {"precision", "N[%]", "measure until intervals are this narrow", parse_precision,
     IN_CALL(request.precision)},
    {"counters", "LIST", "perf events to count for each exit", parse_list,
     IN_CALL(request.counters), .highest = MAX_COUNTERS},
    {"launches", "N", "fresh processes; a verdict needs 10", parse_whole, IN_CALL(request.launches),
     1, MAX_LAUNCHES},
    {"cpu", "N", "the CPU to use", parse_cpu, IN_CALL(request.cpu), 0, INT32_MAX},
    /* Larger integers do not survive every JSON reader. */
    {"seed", "N", "repeats a run's order and placement", parse_whole, IN_CALL(request.seed), 0,
     BIT(53) - 1},
    {"ibpb-route", "ROUTE", "kvm, prctl, or msr (root; taints the kernel)", parse_route,
     IN_CALL(request.ibpb_route)},
    {"unverified", NULL, "give figures whose effect was not shown", parse_flag,
     IN_CALL(request.unverified)},
    {"guest-spec-ctrl", "N|host", "the guest's SPEC_CTRL (default host)", parse_spec_ctrl,
     IN_CALL(request.spec_ctrl)},
    {"format", "FORMAT",
     "text, json, csv, markdown, html, tap,\n                         prometheus, benchmark-action "
     "or bencher",
     parse_format, IN_CALL(format)},
    {"verbose", NULL, "also show the parts, the host and the notes", parse_flag, IN_CALL(verbose)},
    {"save", "FILE", "also write the JSON record to FILE", parse_text, IN_CALL(save)},
    {"help", NULL, "this text", parse_flag, IN_CALL(help)},
    {"help-names", "KIND", NULL, parse_text, IN_CALL(help_names)},
    {"version", NULL, "the program's version", parse_flag, IN_CALL(version)},
    {0},
};
