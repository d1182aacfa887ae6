/* `measure`, the default command: one row for each exit and mitigation, in our own VMM. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/cli/command.h"
#include "bench/commands/measure/carry_over.h"
#include "bench/commands/verify/findings.h"
#include "bench/effects/probes.h"
#include "bench/engine/describe.h"
#include "bench/figures/summarise.h"
#include "bench/figures/without_barrier.h"
#include "bench/result/kernel.h"
#include "bench/sources/auxiliary_run.h"
#include "bench/sources/exits.h"

/* Of the time, for the part of the estimate without the barrier that the guest times. */
#define IN_KERNEL_SHARE 0.25

struct options {
    struct texts names;
    struct chosen_exits exits;
    bool verify;
};

/* A word that names no file is more likely a mistyped command than a missing image. */
static int check_operand(const char *word, struct error *error)
{
    const struct command *list[MAX_COMMANDS];
    struct suggestion nearest = {0};
    if (!word || strpbrk(word, "./") || access(word, F_OK) == 0)
        return STATUS_OK;
    if (is_one_of(word, (const char *[]){"vmscape", "VMSCAPE", "spectre", "Spectre", "slow", "why",
                                         NULL}))
        return FAIL(
            error, STATUS_USAGE,
            "'%s' is no command; the explain command says what the security fixes cost here", word);
    if (starts_with(word, "bhb") || sequence_find(word))
        return FAIL(error, STATUS_USAGE, "'%s' is no command; to measure it, give --mitigation=%s",
                    word, same_text(word, "bhb") ? "bhb-long" : word);
    commands_list(list);
    for (const struct command **command = list; *command; command++)
        suggest(&nearest, word, (*command)->name);
    if (!nearest.distance)
        return FAIL(error, STATUS_USAGE, "the command '%s' must come before its options", word);
    return FAIL(error, STATUS_USAGE,
                "'%s' is neither a command nor a guest image%s The help command lists the "
                "commands, and an exit goes after --exit",
                word, suggestion_text(&nearest));
}

static bool any_reaches(const struct chosen_exits *exits, enum reach reach)
{
    EACH(exit, *exits) {
        if (exit.type->reach == reach)
            return true;
    }
    return false;
}

/* Whether a mitigation will run in the VMM after a real exit. */
static bool runs_after_a_real_exit(const struct session *session, const struct chosen_exits *exits)
{
    bool mitigation = false;

    for (size_t i = 1; i < session->plan.count; i++)
        mitigation |= !session->plan.entries[i].mitigation.reason;
    return mitigation && any_reaches(exits, REACH_USER_EXIT) &&
           !site_refuses(session->env.site, OFFERS_NO_GUEST);
}

static int time_in_kernel(const struct session *session, double seconds, struct result **result)
{
    const char *names[MAX_MITIGATIONS + 2] = {NULL};
    struct auxiliary_run run = {.site = "guest",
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
    return auxiliary_run(session, run, result, &(struct error){0});
}

static int measure_exits(struct session *session, const struct chosen_exits *exits,
                         struct error *error)
{
    return session_conclude(session, exits_measure(session, exits, error), error);
}

/* The guest's part takes its time out of the budget, so that --time stays the whole. */
static int measure_without_barrier(struct call *call, const struct chosen_exits *exits,
                                   enum barrier_reach reach, struct error *error)
{
    struct session *session = call->session;
    double whole = default_budget(session, exits->count).seconds;
    struct result *in_kernel = NULL;

    if (reach < BARRIER_ON_VM_EXIT && !same_text(session->env.host.module, "pvm")) {
        double part = IN_KERNEL_SHARE * fmin(whole, MOST_SECONDS);
        TRY(time_in_kernel(session, part, &in_kernel));
        call->request.seconds = whole - part;
    }
    int status = measure_exits(session, exits, error);
    session->result->method.seconds = whole;
    add_costs_without_barrier(session->result, in_kernel);
    result_free(in_kernel);
    return status;
}

static int measure(struct call *call, struct error *error)
{
    struct options *own = call->own;
    struct session *session = call->session;

    TRY(session_plan(session, NULL, error));
    struct result *result = describe_run(session, KIND_MEASURE);
    describe_spec_ctrl(session);
    if (!session->env.uses_kvm)
        return measure_exits(session, &own->exits, error);
    enum barrier_reach reach = kernel_barrier_of(&result->host.vulnerabilities).reach;
    bool asked = any_reaches(&own->exits, REACH_KVM_RUN);
    if (reach)
        TRY(describe_kernel_barrier(session, error));
    if (reach == BARRIER_ON_ENTRY || !(reach || asked) ||
        !runs_after_a_real_exit(session, &own->exits))
        return measure_exits(session, &own->exits, error);
    EACH(exit, session->exits) {
        if (exit.reach == REACH_KVM_RUN)
            exits_add(&own->exits, &session->exits.items[exit_at], false);
    }
    int status = measure_without_barrier(call, &own->exits, reach, error);
    /* Whoever names the exits gets rows for those alone. */
    if (own->names.count && !asked)
        drop_rows_reaching(result, REACH_KVM_RUN);
    return status;
}

static int measure_between_plain_exits(struct call *call, struct error *error)
{
    const struct options *own = call->own;
    const struct exit_type *first = own->exits.items[0].type;
    struct session *session = call->session;
    struct result *before, *after = NULL;

    TRY(time_plain_exit(session, first, &before));
    int status = measure(call, error);
    if (session->complete && status != STATUS_INTERRUPTED &&
        time_plain_exit(session, first, &after))
        status = STATUS_INTERRUPTED;
    if (before && after)
        judge_carry_over(session->result, before->rows.items[0], after->rows.items[0]);
    result_free(before);
    result_free(after);
    return status;
}

/* Without KVM, a run that names none of its exits goes on with those that need no VM. */
static int choose_exits(struct options *own, struct session *session, struct error *error)
{
    struct environment *env = &session->env;
    bool wants_kvm = !own->names.count, needs_kvm = !(env->site->offers & OFFERS_NO_GUEST);

    EACH(name, own->names) {
        TRY(exits_choose(&own->exits, &session->exits, name, error));
    }
    EACH(exit, own->exits) {
        wants_kvm |= exit.type->backend->needs_kvm;
        needs_kvm |= exit.type->backend->needs_kvm && exit.named;
    }
    if (needs_kvm)
        TRY(session_require_kvm(session, error));
    else if (wants_kvm)
        TRY(session_try_kvm(session, error));
    else
        env->uses_kvm = false;
    if (env->no_kvm)
        exits_keep_without_vm(&own->exits);
    if (own->names.count)
        return STATUS_OK;
    return exits_choose(&own->exits, &session->exits, env->no_kvm ? "syscall" : "outl", error);
}

static int add_effects(struct session *session, struct error *error)
{
    struct findings *findings = schema_new(&findings_schema);
    int status = findings_gather(session, findings, error);

    if (!status)
        effects_join(session->result, findings);
    schema_free(&findings_schema, findings);
    return status;
}

static int choose_and_measure(struct call *call, struct error *error)
{
    struct options *own = call->own;
    struct session *session = call->session;

    call->request.guest_path = call->operands.items[0];
    TRY(check_operand(call->request.guest_path, error));
    if (call->request.probe && !own->verify)
        return FAIL(error, STATUS_USAGE, "--probe chooses what --verify looks for; add --verify");
    if (own->verify && !(call->request.site->offers & OFFERS_NO_GUEST))
        return FAIL(error, STATUS_USAGE, "--verify probes in this process; leave out --site");
    TRY(session_open(session, error));
    TRY(choose_exits(own, session, error));
    int status = carry_over_matters(session) ? measure_between_plain_exits(call, error)
                                             : measure(call, error);
    if (own->verify && session->complete && status != STATUS_INTERRUPTED)
        TRY(add_effects(session, error));
    bool wanted_kvm = !own->names.count || texts_have(&own->names, "all");
    if (!session->complete || !session->env.no_kvm || !wanted_kvm)
        return status;
    describe_lack_of_kvm(session, own->names.count ? "VM exits" : "The VM exit outl",
                         "The costs below were measured with no VM instead");
    if (status)
        return status;
    return FAIL(error, STATUS_UNAVAILABLE,
                "no VM exit was measured, for lack of KVM; --exit=syscall gives status 0");
}

static int run(struct call *call, struct error *error)
{
    int status = choose_and_measure(call, error);

    free(((struct options *)call->own)->exits.items);
    return status;
}

static const struct option_spec options[] = {
    {"exit", "LIST", "names or all (default outl; syscall needs no KVM)", parse_list, AT(names)},
    {"verify", NULL, "also show each one's effect and margin", parse_flag, AT(verify)},
    {0},
};

COMMAND(.name = "measure", .example = "--mitigation=bhb-long,ibpb",
        .usage = "[measure] [OPTIONS] [guest.elf]",
        .summary = "measure each mitigation's cost per exit", .rank = 0,
        .traits = COMMAND_DEFAULT | COMMAND_SEEDED | COMMAND_STARTS_PROCESSES, .most_operands = 1,
        .shared_options = TIMING_OPTIONS " probe site time precision counters guest-spec-ctrl",
        .options = options, .options_size = sizeof(struct options), .run = run);
