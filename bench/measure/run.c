/* `measure`, the default command: one row for each exit and mitigation, in our own VMM. */
#include "bench/measure/run.h"

#include "bench/measure/describe.h"
#include "bench/measure/figures/figures.h"
#include "bench/measure/figures/without_barrier.h"
#include "bench/measure/lasting.h"
#include "bench/measure/auxiliary.h"
#include "bench/result/kernel.h"
#include "bench/verify/effects/probes.h"
#include "bench/verify/findings.h"

struct options {
    struct measure_options measure;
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

/* Without KVM, a run that names none of its exits goes on with those that need no VM. */
static int choose_exits(struct chosen_exits *exits, const struct texts *names,
                        struct session *session, struct error *error)
{
    struct environment *env = &session->env;
    bool wants_kvm = !names->count, needs_kvm = !(env->site->offers & OFFERS_NO_GUEST);

    EACH(name, *names) {
        TRY(exits_choose(exits, &session->exits, name, error));
    }
    EACH(exit, *exits) {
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
        exits_keep_without_vm(exits);
    if (names->count)
        return STATUS_OK;
    return exits_choose(exits, &session->exits, env->no_kvm ? "syscall" : "outl", error);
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

static int plan_and_measure(struct session *session, const struct measure_options *own,
                            struct error *error)
{
    SCOPED(chosen_exits) exits = {0};

    TRY(choose_exits(&exits, &own->exits, session, error));
    TRY(session_plan(session, own->defaults, error));
    struct result *result = describe_run(session, &measure_kind);
    describe_spec_ctrl(session);
    if (kernel_barrier_of(&result->host).reach)
        TRY(describe_kernel_barrier(session, error));
    /* Whoever names the exits gets rows for those alone. */
    return measure_exits(session, &exits, !own->exits.count, error);
}

int measure_session(struct session *session, const struct measure_options *own, struct error *error)
{
    const struct request *request = session->request;
    struct result *before;

    if (request->probe && !own->verify)
        return FAIL(error, STATUS_USAGE, "--probe chooses what --verify looks for; add --verify");
    if (own->verify && !(request->site->offers & OFFERS_NO_GUEST))
        return FAIL(error, STATUS_USAGE, "--verify probes in this process; leave out --site");
    TRY(session_open(session, error));
    TRY(lasting_begin(session, own->defaults, &before));
    int status = plan_and_measure(session, own, error);
    bool is_whole = session->complete && status != STATUS_INTERRUPTED;
    if (is_whole && lasting_end(session, before))
        status = STATUS_INTERRUPTED;
    result_free(before);
    if (own->verify && is_whole && status != STATUS_INTERRUPTED)
        TRY(add_effects(session, error));
    return status;
}

static int run(struct call *call, struct error *error)
{
    const struct measure_options *own = &((struct options *)call->own)->measure;
    struct session *session = call->session;
    bool wanted_kvm = !own->exits.count || texts_have(&own->exits, "all");

    call->request.guest_path = call->operands.items[0];
    TRY(check_operand(call->request.guest_path, error));
    /* Outside a checkout there is no such file, and the guest is the one that is built in. */
    if (same_text(call->request.guest_path, "guest.elf") && access("guest.elf", F_OK) != 0)
        call->request.guest_path = NULL;
    int status = measure_session(session, own, error);
    if (!session->complete || !session->env.no_kvm || !wanted_kvm)
        return status;
    describe_lack_of_kvm(session, own->exits.count ? "VM exits" : "The VM exit outl",
                         "These costs were measured with no VM instead");
    if (status)
        return status;
    return FAIL(error, STATUS_UNAVAILABLE,
                "no VM exit was measured, for lack of KVM; --exit=syscall gives status 0");
}

static const struct option_spec options[] = {MEASURE_OPTIONS, {0}};

COMMAND(.name = "measure", .example = "--mitigation=bhb-long,ibpb",
        .usage = "[measure] [OPTIONS] [guest.elf]",
        .summary = "measure each mitigation's cost per exit", .rank = 0,
        .traits = COMMAND_DEFAULT | COMMAND_SEEDED | COMMAND_STARTS_PROCESSES, .most_operands = 1,
        .shared_options = MEASURE_SHARED_OPTIONS, .options = options,
        .options_size = sizeof(struct options), .measures = &measure_kind, .run = run);
