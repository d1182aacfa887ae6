/* Connects each command to the layer that does its work. */
#include "bench/cli/commands.h"

#include <string.h>
#include <unistd.h>

#include "bench/cli/saved.h"
#include "bench/run/jobs.h"
#include "host-vmm/base/text.h"

#define COMMAND(name)                                                                              \
    static int name(struct options *options, struct outcome *outcome, struct error *error)

static int check_launches(const struct request *request, struct error *error)
{
    if (request->launches == 1)
        return FAIL(error, STATUS_USAGE,
                    "bad --launches=1: an interval needs 2 launches, and a verdict 10");
    return STATUS_OK;
}

COMMAND(run_measure)
{
    const char *path = options->operands[0];
    if (path && !strpbrk(path, "./") && access(path, F_OK) != 0) {
        struct suggestion nearest = {0};
        for (const struct command *command = commands + 1; command->name; command++)
            suggest(&nearest, path, command->name);
        if (!nearest.distance)
            return FAIL(error, STATUS_USAGE, "the command '%s' must come before its options", path);
        return FAIL(error, STATUS_USAGE,
                    "'%s' is neither a command nor a guest image; did you mean '%s'?", path,
                    nearest.name);
    }
    TRY(check_launches(&options->request, error));
    options->request.guest_path = path;
    return plan_run(&options->request, true, measure, &outcome->record, error);
}

COMMAND(run_list)
{
    options->request.guest_path = options->operands[0];
    return plan_run(&options->request, false, options->request.show ? survey_code : survey_list,
                    &outcome->record, error);
}

COMMAND(run_doctor)
{
    return plan_run(&options->request, false, survey_doctor, &outcome->record, error);
}

COMMAND(run_verify)
{
    return plan_run(&options->request, false, verify, &outcome->record, error);
}

COMMAND(run_wrap)
{
    options->request.command = options->operands;
    options->request.command_state = &outcome->wrapped;
    return plan_run(&options->request, false, wrap, &outcome->record, error);
}

COMMAND(run_io)
{
    TRY(check_launches(&options->request, error));
    options->request.guest_path = options->operands[0];
    return plan_run(&options->request, true, io_measure, &outcome->record, error);
}

COMMAND(run_isolation)
{
    return plan_run(&options->request, true, isolation, &outcome->record, error);
}

const struct command commands[] = {
    {"", FOR_MEASURE, "[OPTIONS] [guest.elf]", "measure each mitigation's cost per exit", 0, 1,
     true, run_measure},
    {"list", FOR_LIST, "list [--show=NAME]", "exits and mitigations, and what runs here", 0, 1,
     false, run_list},
    {"doctor", FOR_DOCTOR, "doctor", "host state that would distort a result", 0, 0, false,
     run_doctor},
    {"verify", FOR_VERIFY, "verify [OPTIONS]", "does each mitigation do what it is for?", 0, 0,
     true, run_verify},
    {"wrap", FOR_WRAP, "wrap [OPTIONS] -- COMMAND...", "measure inside a real VMM such as QEMU", 1,
     SIZE_MAX, true, run_wrap},
    {"io", FOR_IO, "io [OPTIONS]", "disk and network rates through QEMU", 0, 1, true, run_io},
    {"isolation", FOR_ISOLATION, "isolation", "does SPEC_CTRL leak between guest and host?", 0, 0,
     false, run_isolation},
    {"report", FOR_REPORT, "report FILE...", "render saved or imported results", 1, SIZE_MAX, false,
     run_report},
    {"compare", FOR_COMPARE, "compare OLD... --vs NEW...", "across boots, kernels or machines", 2,
     SIZE_MAX, false, run_compare},
    {"estimate", FOR_ESTIMATE, "estimate FILE --rate=N", "the share of a core at N exits a second",
     1, 2, false, run_estimate},
    {0},
};
