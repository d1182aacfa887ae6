/* `list`: what can run here. With --show, the very bytes of one mitigation. */
#include "bench/assemble/listing.h"
#include "bench/assemble/object.h"
#include "bench/cli/command.h"
#include "bench/cli/files.h"
#include "bench/measure/describe.h"
#include "bench/measure/exits.h"
#include "host-vmm/sites/driver.h"

struct options {
    const char *show, *object;
};

static struct row *add_item(struct result *result, const char *summary, const char *obstacle)
{
    struct row *row = result_add_row(result);
    listed_row_of(row)->summary = textf("%s", summary);
    row->status = ROW_OK;
    if (obstacle)
        row_set_status(row, ROW_UNAVAILABLE, obstacle);
    return row;
}

static int list_exit(struct session *session, const struct exit_type *exit)
{
    bool would_disturb = exit->traits & EXIT_ONLY_NAMED && !session->env.no_kvm;
    int status = would_disturb ? STATUS_OK : exit_try(session, exit);

    if (status && status != STATUS_UNAVAILABLE && status != STATUS_FAILED)
        return status;
    struct row *row = add_item(session->result, exit->summary, status ? error_text() : NULL);
    if (status == STATUS_FAILED)
        row->status = ROW_FAILED;
    row->key.exit = exit->name;
    row->key.reach = exit->reach;
    if (exit->exitless)
        row->note = textf("it makes no exit %s", exit->exitless);
    return STATUS_OK;
}

static int list_mitigation(struct session *session, const struct catalogue_entry *entry)
{
    struct mitigation mitigation = {0};
    if (!entry->is_pattern)
        TRY(mitigation_prepare(&mitigation, entry->name, &session->env));
    struct row *row = add_item(session->result, entry->summary, mitigation.reason);
    row->key.mitigation = entry->name;
    if (!entry->is_pattern)
        describe_mitigation(row, &mitigation);
    return STATUS_OK;
}

static int list_everything(struct session *session)
{
    struct catalogue all = mitigation_catalogue(session->env.site);
    if (session->env.site->offers & OFFERS_GUEST_CPU)
        TRY(session_require_kvm(session));
    else
        TRY(session_try_kvm(session));
    /* Trying an exit takes a plan with the baseline in it. */
    TRY(session_plan(session, NO_NAMES));
    describe_run(session, &list_kind)->warnings.count = 0;
    if (session->env.no_kvm)
        describe_lack_of_kvm(session, "VM exits", WORKS_WITHOUT_KVM);
    for (size_t i = 0; i < session->exits.count; i++)
        TRY(list_exit(session, &session->exits.items[i]));
    for (size_t i = 0; i < all.count; i++)
        TRY(list_mitigation(session, &all.items[i]));
    return STATUS_OK;
}

static int show_code(struct session *session, const struct mitigation *mitigation)
{
    const struct code *code = &mitigation->action.code;
    const char *name = mitigation->name;
    bool has_none = code->bytes == sequence_find("none")->code.bytes && !same_text(name, "none");
    if (has_none && mitigation->reason)
        return UNAVAILABLE("%s has no code to show here: %s", name, mitigation->reason);
    if (has_none)
        return REFUSE(
            "%s has no code of ours to show: it configures the guest, and KVM does the work", name);
    session->result = result_new(&code_kind);
    struct row *row = result_add_row(session->result);
    row->key.mitigation = name;
    describe_code(&row->code, mitigation, true);
    size_t instructions =
        mitigation->is_users_own ? mitigation->instructions : code_instructions(code, code->size);
    if (instructions)
        row->code.instructions = (double)instructions;
    listed_row_of(row)->listing =
        code_listing(code, mitigation->is_users_own ? mitigation->text_size : code->size);
    if (mitigation->kind == MITIGATION_ROUTE)
        row->note = "this makes the route's system call, in which the kernel writes the MSR; "
                    "--site=guest shows the bare write";
    if (mitigation->reason)
        result_warn(session->result, "It cannot run here: %s.", mitigation->reason);
    return STATUS_OK;
}

static int write_object(const struct mitigation *mitigation, const char *path)
{
    SCOPED(bytes) object = {0};

    if (mitigation->kind != MITIGATION_SEQUENCE)
        return REFUSE("%s is no sequence, so it has no object file; use its name",
                      mitigation->name);
    if (!ends_with(path, ".o"))
        return REFUSE("bad --object=%s: give a name that ends in .o", path);
    TRY(object_make(&mitigation->action.code, &object));
    return output_save_object(object, path);
}

static int show(struct session *session, const struct options *own)
{
    struct mitigation mitigation;

    TRY(mitigation_prepare(&mitigation, own->show, &session->env));
    TRY(show_code(session, &mitigation));
    return own->object ? write_object(&mitigation, own->object) : STATUS_OK;
}

static int run(struct call *call)
{
    const struct options *own = call->own;
    call->request.guest_path = call->operands.items[0];
    const char *word = call->request.guest_path;
    if (word && !strpbrk(word, "./") && access(word, F_OK) != 0)
        return REFUSE("list takes no name; `help %s` says what that is", word);
    if (own->object && !own->show)
        return REFUSE("--object needs --show=NAME, to say which sequence");
    TRY(session_open(call->session));
    TRY(own->show ? show(call->session, own) : list_everything(call->session));
    call->session->complete = true;
    return STATUS_OK;
}

static const struct option_spec options[] = {
    {"show", "NAME", "print the code of one mitigation", parse_text, AT(show)},
    {"object", "FILE", "also write that code as an object file", parse_text, AT(object)},
    {0},
};

COMMAND(.name = "list", .example = "list --show=bhb-long", .usage = "list [--show=NAME]",
        .summary = "exits and mitigations, and what runs here", .group = GROUP_MEASURE, .rank = 10,
        .traits = COMMAND_STARTS_PROCESSES, .most_operands = 1,
        .shared_options = "site cpu ibpb-route unverified", .options = options,
        .options_size = sizeof(struct options), .run = run);
