/* `ab`: runs two or more sides in turns, and says which is faster. */
#include "bench/compare/ab/ab.h"
#include "bench/compare/records/comparison.h"
#include "bench/measure/describe.h"

enum { LONGEST_NAME = 32 };

struct options {
    struct texts sides, exits;
    struct texts turn; /* a job, if this is a copy that measures a side's turn */
    struct guest_options guests;
    struct work work;
    const char *program;
};

static int add_prefix(struct contest *contest, const char *given)
{
    size_t length = strcspn(given, "=");

    if (!length || !given[length])
        return REFUSE("bad --side=%s: give NAME=PREFIX, as in --side='new=ssh test2'", given);
    struct turn_taker side = {.name = textf("%.*s", (int)length, given)};
    int status = split_command(given + length + 1, false, &side.prefix);
    EACH(other, contest->sides) {
        if (same_text(other.name, side.name))
            status = REFUSE("two sides are called '%s'; give each its own name", side.name);
    }
    PUSH(contest->sides, side);
    return status ? FAIL(status, "bad --side=%s: %s", given, error_text()) : STATUS_OK;
}

static bool all_commands_have(const struct contest *contest, const char *word)
{
    EACH(side, contest->sides) {
        if (!texts_have(&side.command, word))
            return false;
    }
    return true;
}

/* Its words without folders, which name users. A long one loses the words that all sides have. */
static const char *name_of_command(const struct contest *contest, const struct texts *command)
{
    SCOPED(texts) all = {0}, telling = {0};

    EACH(word, *command) {
        const char *shown = word[0] == '/' ? basename(word) : word;
        PUSH(all, shown);
        if (!telling.count || !all_commands_have(contest, word))
            PUSH(telling, shown);
    }
    const char *name = texts_join(&all, " ");
    if (strlen(name) > LONGEST_NAME)
        name = texts_join(&telling, " ");
    return strlen(name) > LONGEST_NAME ? textf("%.*s...", LONGEST_NAME, name) : name;
}

static int add_commands(struct contest *contest, const struct texts *commands)
{
    EACH(command, *commands) {
        struct turn_taker side = {0};
        if (parse_command(NULL, &side.command, (char *)command))
            return REFUSE("bad command '%s': %s", command, error_text());
        PUSH(contest->sides, side);
    }
    for (size_t i = 0; i < commands->count; i++) {
        struct turn_taker *side = &contest->sides.items[i];
        const char *name = name_of_command(contest, &side->command);
        size_t ordinal = ordinal_in(name, textf("%zu", i));
        side->name = ordinal > 1 ? textf("%s (%zu)", name, ordinal) : name;
    }
    return STATUS_OK;
}

static bool has_guests(const struct options *own)
{
    return own->guests.kernels.count || own->guests.appends.count || own->guests.each_fix;
}

static bool has_command(const struct call *call)
{
    return call->program.count || call->operands.count > 1;
}

static int check_request(const struct call *call)
{
    const struct options *own = call->own;
    size_t operands = call->operands.count, named = MOST(operands, own->sides.count);
    size_t ways = 0;

    if (operands)
        ways++;
    if (own->sides.count)
        ways++;
    if (has_guests(own))
        ways++;
    if (ways > 1 || (operands > 1 && call->program.count))
        return REFUSE("give either several commands, or a folder, --side or guests with one "
                      "command after --");
    if (own->exits.count && has_command(call))
        return REFUSE("ab times either a command or exits; leave one out");
    if ((own->work.prepare.count || own->work.ignores_failure) && !has_command(call))
        return REFUSE("--prepare and --ignore-failure are for a command; give one after --");
    const char *first = operands == 1 ? call->operands.items[0] : "";
    bool is_lone_command = first[0] && !has_command(call) && access(first, F_OK) != 0 &&
                           program_find(textf("%.*s", (int)strcspn(first, " "), first));
    if (!ways || own->sides.count == 1 || is_lone_command || named > MOST_SIDES)
        return REFUSE(
            "ab needs 2 to %d sides: give each as a command in quotes, --side=NAME=PREFIX, "
            "--kernel=FILE or --append=OPTIONS, or name a folder for real boots, as in ./boots",
            MOST_SIDES);
    return STATUS_OK;
}

static int choose_exits(const struct call *call, struct texts *exits)
{
    static const char *plain[] = {"syscall", "task-switch", "page-fault", "outl"};
    const struct options *own = call->own;
    struct texts names = own->exits.count ? own->exits : (struct texts){plain, COUNT(plain)};

    EACH(name, names) {
        const struct exit_type *exit;
        TRY(exit_find(&call->session->exits, name, &exit));
        PUSH(*exits, exit->name);
    }
    return STATUS_OK;
}

static int compare(struct call *call, struct contest *contest)
{
    const struct options *own = call->own;
    struct session *session = call->session;
    struct result *comparison = NULL;

    if (call->operands.count == 1)
        return compare_boots(call, contest->job);
    int status = has_guests(own) ? compare_guests(session, &own->guests, contest, &comparison)
                                 : sides_compare(session, contest, &comparison);
    if (!comparison)
        return status;
    session->result = comparison;
    session->complete = true;
    if (!status && comparison_of(comparison)->no_verdict)
        return FAILED("there is no verdict, because the runs did not all do the same work");
    return status;
}

static int run(struct call *call)
{
    const struct options *own = call->own;
    struct contest contest = {.job = job_of(&call->request, own->work), .program = own->program};
    const char *warning = NULL;

    if (own->turn.count)
        return job_serve(call->session, &call->request, &own->turn);
    TRY(check_request(call));
    EACH(side, own->sides) {
        TRY(add_prefix(&contest, side));
    }
    if (call->operands.count > 1)
        TRY(add_commands(&contest, &call->operands));
    TRY(session_open(call->session));
    describe_run(call->session, &measure_kind);
    contest.job.work.command = call->program;
    if (has_command(call)) {
        TRY(work_keep_input(&contest.job.work, &warning));
    } else {
        TRY(memory_file(NULL, 0, &contest.job.work.input));
        TRY(choose_exits(call, &contest.job.exits));
    }
    int status = compare(call, &contest);
    if (warning)
        result_warn(call->session->result, "%s", warning);
    return status;
}

static const struct option_spec options[] = {
    {"side", "NAME=PREFIX", "a side, started through those words", parse_another, AT(sides)},
    {"kernel", "FILE", "a side that boots this kernel as a guest", parse_another,
     AT(guests.kernels)},
    {"append", "OPTIONS", "a guest side with these boot options", parse_another,
     AT(guests.appends)},
    {"each-fix", NULL, "a guest side without each fix of its kernel", parse_flag,
     AT(guests.each_fix)},
    WORK_OPTIONS,
    {"exit", "LIST", "what to time, where there is no command", parse_list, AT(exits)},
    {"program", "PATH", "exitbench in the sides (default: as here)", parse_text, AT(program)},
    {"turn", "JOB", NULL, parse_another, AT(turn)},
    {0},
};

COMMAND(.name = "ab",
        .example = "ab --append=pti=on --append=pti=off --prepare='make clean' -- make",
        .usage = "ab ['COMMAND'... | FOLDER] [OPTIONS] [-- COMMAND...]",
        .summary = "which of two commands, kernels or settings is faster?", .rank = 7,
        .unfit_formats = "benchmark-action", .traits = COMMAND_STARTS_PROCESSES | COMMAND_RUNS,
        .most_operands = SIZE_MAX, .shared_options = "time launches cpu seed label",
        .options = options, .options_size = sizeof(struct options), .measures = &compare_kind,
        .run = run);
