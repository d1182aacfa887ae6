/* `list`: what can run here. With --show, the very bytes of one mitigation. */
#include <unistd.h>

#include "bench/cli/command.h"
#include "bench/drive/exits.h"
#include "bench/engine/describe.h"
#include "host-vmm/kvm/machine.h"
#include "host-vmm/sites/driver.h"
#include "host-vmm/toolchain/listing.h"

struct options {
    const char *show;
};

static struct row *add_item(struct result *result, const char *summary, const char *obstacle)
{
    struct row *row = result_add_row(result);
    row->summary = keep("%s", summary);
    row->status = ROW_OK;
    if (obstacle)
        row_withdraw(row, ROW_UNAVAILABLE, obstacle);
    return row;
}

static int list_exit(struct session *session, const struct abi_exit *exit, struct error *error)
{
    int fd, status = kvm_open(&fd, error);
    if (!status) {
        close(fd);
        if (!(exit->traits & EXIT_ONLY_NAMED))
            status = exit_try(session, exit, error);
    }
    if (status && status != STATUS_UNAVAILABLE)
        return status;
    struct row *row = add_item(session->result, exit->summary, status ? error->text : NULL);
    row->key.exit = exit->name;
    if (exit->exitless[0])
        row->note = keep("it makes no exit %s", exit->exitless);
    row->reaches = exit->kind == EXIT_KIND_NONE ? "nothing" : "kernel";
    if (exit_reaches_userspace(exit))
        row->reaches = "userspace";
    return STATUS_OK;
}

static int list_mitigation(struct session *session, const struct catalogue_entry *entry,
                           struct error *error)
{
    struct mitigation mitigation = {0};
    if (!entry->is_pattern)
        TRY(mitigation_prepare(&mitigation, entry->name, &session->setting, error));
    struct row *row = add_item(session->result, entry->summary, mitigation.reason);
    row->key.mitigation = entry->name;
    if (!entry->is_pattern)
        describe_mitigation(row, &mitigation);
    mitigation_release(&mitigation);
    return STATUS_OK;
}

static int list_everything(struct session *session, struct error *error)
{
    const struct image *image = &session->setting.image;
    struct catalogue_entry all[MAX_MITIGATIONS];
    size_t count = mitigation_catalogue(session->setting.site, all);
    /* Trying an exit takes a plan with the baseline in it. */
    TRY(session_plan(session, (const char *[]){NULL}, error));
    describe_run(session, "list")->warnings.count = 0;
    for (size_t i = 0; i < image->exit_count; i++)
        TRY(list_exit(session, &image->exits[i], error));
    for (size_t i = 0; i < count; i++)
        TRY(list_mitigation(session, &all[i], error));
    return STATUS_OK;
}

static int show_code(struct session *session, const struct mitigation *mitigation,
                     struct error *error)
{
    const struct code *code = &mitigation->action.code;
    const char *name = mitigation->name;
    bool has_none = code->bytes == sequence_find("none")->code.bytes && !same_text(name, "none");
    if (has_none && mitigation->reason)
        return FAIL(error, STATUS_UNAVAILABLE, "%s has no code to show here: %s", name,
                    mitigation->reason);
    if (has_none)
        return FAIL(
            error, STATUS_USAGE,
            "%s has no code of ours to show: it configures the guest, and KVM does the work", name);
    session->result = result_new("code");
    struct row *row = result_add_row(session->result);
    row->key.mitigation = name;
    describe_code(&row->code, mitigation, true);
    size_t instructions =
        mitigation->from_file ? mitigation->instructions : code_instructions(code, code->size);
    if (instructions)
        row->code.instructions = (double)instructions;
    row->listing = code_listing(code, mitigation->from_file ? mitigation->text_size : code->size);
    if (mitigation->kind == MITIGATION_ROUTE)
        row->note = "this makes the route's system call, in which the kernel writes the MSR; "
                    "--site=guest shows the bare write";
    if (mitigation->reason)
        result_warn(session->result, "It cannot run here: %s.", mitigation->reason);
    return STATUS_OK;
}

static int show(struct session *session, const char *name, struct error *error)
{
    struct mitigation mitigation;
    int status = mitigation_prepare(&mitigation, name, &session->setting, error);
    if (!status)
        status = show_code(session, &mitigation, error);
    mitigation_release(&mitigation);
    return status;
}

static int run(struct call *call, struct error *error)
{
    const struct options *own = call->own;
    call->request.guest_path = call->operands.items[0];
    TRY(session_open(call->session, NEEDS_HOST, error));
    TRY(own->show ? show(call->session, own->show, error) : list_everything(call->session, error));
    call->session->complete = true;
    return STATUS_OK;
}

static const struct option_spec options[] = {
    {"show", "NAME", "print the code of one mitigation", parse_text,
     .offset = offsetof(struct options, show)},
    {0},
};

COMMAND(.name = "list", .usage = "list [--show=NAME]",
        .summary = "exits and mitigations, and what runs here", .rank = 10,
        .traits = COMMAND_STARTS_PROCESSES, .most_operands = 1,
        .shared_options = "site cpu ibpb-route unverified", .options = options,
        .options_size = sizeof(struct options), .run = run);
