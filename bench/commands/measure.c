/* `measure`, the default command: one row for each exit and mitigation, in our own VMM. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/analysis/clean.h"
#include "bench/analysis/summarise.h"
#include "bench/cli/command.h"
#include "bench/drive/carry_over.h"
#include "bench/drive/exits.h"
#include "bench/drive/side_run.h"
#include "bench/engine/describe.h"
#include "bench/result/barrier.h"

#define IN_KERNEL_SHARE                                                                            \
    0.25 /* of the time, for the part of a clean estimate that the guest times */

struct options {
    struct texts exits;
};

struct choice {
    size_t count;
    const struct abi_exit *exits[MAX_EXITS];
    bool named[MAX_EXITS];
    bool typed; /* the user chose them */
};

static void add_exit(struct choice *choice, const struct abi_exit *exit, bool named)
{
    size_t i = 0;
    while (i < choice->count && choice->exits[i] != exit)
        i++;
    choice->exits[i] = exit;
    choice->named[i] |= named;
    choice->count = MOST(choice->count, i + 1);
}

static int choose_exit(struct choice *choice, const struct image *image, const char *name,
                       struct error *error)
{
    const struct abi_exit *exit;
    bool all = same_text(name, "all");

    if (!all)
        TRY(image_find_exit(image, name, &exit, error));
    for (exit = image->exits; exit < image->exits + image->exit_count; exit++)
        if (all ? !(exit->traits & EXIT_ONLY_NAMED) : exit_is_named(exit, name))
            add_exit(choice, exit, !all);
    return STATUS_OK;
}

/* A word that names no file is more likely a mistyped command than a missing image. */
static int check_operand(const char *word, struct error *error)
{
    const struct command *list[MAX_COMMANDS];
    struct suggestion nearest = {0};
    if (!word || strpbrk(word, "./") || access(word, F_OK) == 0)
        return STATUS_OK;
    commands_list(list);
    for (const struct command **command = list; *command; command++)
        suggest(&nearest, word, (*command)->name);
    if (!nearest.distance)
        return FAIL(error, STATUS_USAGE, "the command '%s' must come before its options", word);
    return FAIL(error, STATUS_USAGE,
                "'%s' is neither a command nor a guest image; did you mean '%s'?", word,
                nearest.name);
}

/* Whether a mitigation will run in the VMM after a real exit. */
static bool has_cost_to_clean(const struct session *session, const struct choice *choice)
{
    bool real_exit = false, mitigation = false;

    for (size_t i = 0; i < choice->count; i++)
        real_exit |= exit_reaches_userspace(choice->exits[i]) &&
                     choice->exits[i]->kind != EXIT_KIND_CANCELLED;
    for (size_t i = 1; i < session->plan.count; i++)
        mitigation |= !session->plan.entries[i].mitigation.reason;
    return real_exit && mitigation && !site_refuses(session->setting.site, OFFERS_CANCELLED);
}

static bool has_cancelled(const struct choice *choice)
{
    for (size_t i = 0; i < choice->count; i++)
        if (choice->exits[i]->kind == EXIT_KIND_CANCELLED)
            return true;
    return false;
}

static int time_in_kernel(const struct session *session, double seconds, struct result **result)
{
    const char *names[MAX_MITIGATIONS + 2] = {NULL};
    struct side_run run = {.site = "guest",
                           .exits = (const char *[]){"cpuid", NULL},
                           .mitigations = names,
                           .seconds = seconds,
                           .launches = session->request->launches};
    size_t count = 0;

    for (size_t i = 1; i < session->plan.count; i++) {
        const struct mitigation *mitigation = &session->plan.entries[i].mitigation;
        if (!mitigation->reason && mitigation->kind != MITIGATION_CONFIG)
            names[count++] = mitigation->name;
    }
    return side_run(session, run, result, &(struct error){0});
}

static int measure_exits(struct session *session, const struct choice *choice, struct error *error)
{
    int status = exits_measure(session, choice->exits, choice->named, choice->count, error);

    return session_conclude(session, status, error);
}

/* The guest's part takes its time out of the budget, so that --time stays the whole. */
static int measure_with_clean_costs(struct call *call, const struct choice *choice,
                                    enum barrier_reach reach, struct error *error)
{
    struct session *session = call->session;
    double whole = default_budget(session, choice->count).seconds;
    struct result *in_kernel = NULL;

    if (reach < BARRIER_ON_VM_EXIT && !same_text(session->setting.host.module, "pvm")) {
        double part = IN_KERNEL_SHARE * fmin(whole, MOST_SECONDS);
        TRY(time_in_kernel(session, part, &in_kernel));
        call->request.seconds = whole - part;
    }
    int status = measure_exits(session, choice, error);
    session->result->method.seconds = whole;
    add_clean_costs(session->result, in_kernel);
    result_free(in_kernel);
    return status;
}

static int measure(struct call *call, struct choice choice, struct error *error)
{
    struct session *session = call->session;

    TRY(session_plan(session, NULL, error));
    struct result *result = describe_run(session, "measure");
    describe_guest(session);
    enum barrier_reach reach = kernel_barrier_of(&result->host.vulnerabilities).reach;
    bool asked = has_cancelled(&choice);
    if (reach)
        TRY(describe_kernel_barrier(session, error));
    if (reach == BARRIER_ON_ENTRY || !(reach || asked) || !has_cost_to_clean(session, &choice))
        return measure_exits(session, &choice, error);
    const struct abi_exit *cancelled;
    TRY(image_find_exit(&session->setting.image, "cancelled", &cancelled, error));
    add_exit(&choice, cancelled, false);
    int status = measure_with_clean_costs(call, &choice, reach, error);
    /* Whoever names the exits gets rows for those alone. */
    if (choice.typed && !asked)
        drop_cancelled_rows(result);
    return status;
}

static int measure_between_plain_exits(struct call *call, const struct choice *choice,
                                       struct error *error)
{
    struct session *session = call->session;
    struct result *before, *after = NULL;

    TRY(time_plain_exit(session, choice->exits[0], &before));
    int status = measure(call, *choice, error);
    if (session->complete && status != STATUS_INTERRUPTED &&
        time_plain_exit(session, choice->exits[0], &after))
        status = STATUS_INTERRUPTED;
    if (before && after)
        judge_carry_over(session->result, before->rows.items[0], after->rows.items[0]);
    result_free(before);
    result_free(after);
    return status;
}

static int run(struct call *call, struct error *error)
{
    struct options *own = call->own;
    struct session *session = call->session;
    struct choice choice = {.typed = own->exits.count > 0};
    call->request.guest_path = call->operands.items[0];
    TRY(check_operand(call->request.guest_path, error));
    TRY(session_open(session, NEEDS_KVM, error));
    if (!own->exits.count)
        PUSH(own->exits, "outl");
    EACH(name, own->exits) {
        TRY(choose_exit(&choice, &session->setting.image, name, error));
    }
    if (carry_over_matters(session))
        return measure_between_plain_exits(call, &choice, error);
    return measure(call, choice, error);
}

static void release(void *own)
{
    free(((struct options *)own)->exits.items);
}

static const struct option_spec options[] = {
    {"exit", "LIST", "names or all (default outl)", parse_list,
     .offset = offsetof(struct options, exits)},
    {0},
};

COMMAND(.name = "measure", .usage = "[measure] [OPTIONS] [guest.elf]",
        .summary = "measure each mitigation's cost per exit", .rank = 0,
        .traits = COMMAND_DEFAULT | COMMAND_SEEDED | COMMAND_STARTS_PROCESSES, .most_operands = 1,
        .shared_options = TIMING_OPTIONS " site time precision counters guest-spec-ctrl",
        .options = options, .options_size = sizeof(struct options), .run = run, .release = release);
