/* `ab`: runs two or more sides in turns, and says which is faster. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "bench/commands/ab/ab.h"
#include "bench/engine/describe.h"

struct options {
    struct texts sides, exits;
    struct guest_options guests;
    const char *program, *inside;
};

/* Spaces divide the words, except within quotes. Nothing else is special. */
static int split_words(const char *text, struct texts *words, struct error *error)
{
    SCOPED_MEMORY char *word = allocate(strlen(text) + 1, 1);

    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        size_t length = 0;
        char quote = '\0';
        for (; *text && (quote || *text != ' '); text++) {
            if (*text == quote)
                quote = '\0';
            else if (!quote && strchr("'\"", *text))
                quote = *text;
            else
                word[length++] = *text;
        }
        if (quote)
            return FAIL(error, STATUS_USAGE, "a side's prefix has a %c that is not closed", quote);
        PUSH(*words, textf("%.*s", (int)length, word));
    }
    return STATUS_OK;
}

static int add_side(struct turn_takers *sides, const char *given, struct error *error)
{
    size_t length = strcspn(given, "=");

    if (!length || !given[length])
        return FAIL(error, STATUS_USAGE,
                    "bad --side=%s: give NAME=PREFIX, as in --side='new=ssh test2'", given);
    PUSH(*sides, ((struct turn_taker){.name = textf("%.*s", (int)length, given)}));
    return split_words(given + length + 1, &sides->items[sides->count - 1].prefix, error);
}

static bool has_guests(const struct options *own)
{
    return own->guests.kernels.count || own->guests.appends.count || own->guests.each_fix;
}

static int choose_sides(struct call *call, struct turn_takers *sides, struct error *error)
{
    const struct options *own = call->own;
    SCOPED_INDEX struct index names = {0};

    if (has_guests(own))
        TRY(add_guests(sides, &own->guests, &call->session->env, &call->session->result->host,
                       error));
    EACH(side, own->sides) {
        TRY(add_side(sides, side, error));
    }
    if (sides->count < 2 || sides->count > MOST_SIDES)
        return FAIL(error, STATUS_USAGE,
                    "ab needs 2 to %d sides: give each as --side=NAME=PREFIX, --kernel=FILE or "
                    "--append=OPTIONS, or name a folder for real boots",
                    MOST_SIDES);
    EACH(side, *sides) {
        if (index_repeats(&names, side.name))
            return FAIL(error, STATUS_USAGE, "two sides are called '%s'; give each its own name",
                        side.name);
    }
    return STATUS_OK;
}

static int take_turns(struct call *call, struct turn_takers *sides, struct side_job job,
                      struct error *error)
{
    const struct options *own = call->own;
    struct session *session = call->session;
    SCOPED_MEMORY char *self = realpath("/proc/self/exe", NULL);
    struct result *comparison;

    TRY(choose_sides(call, sides, error));
    int status = sides_compare(
        session, sides, job, or_else(own->program, or_else(self, "exitbench")), &comparison, error);
    if (!comparison)
        return status;
    if (has_guests(own))
        check_guests(comparison, sides, &own->guests, &session->result->host);
    result_free(session->result);
    session->result = comparison;
    session->complete = true;
    return status;
}

static int run(struct call *call, struct error *error)
{
    static const char *const plain_exits[] = {"syscall", "task-switch", "page-fault", "outl", NULL};
    const struct options *own = call->own;
    struct session *session = call->session;
    SCOPED struct texts exits = {0};
    struct turn_takers sides = {0};

    if ((call->operands.count ? 1 : 0) + (own->sides.count ? 1 : 0) + (has_guests(own) ? 1 : 0) > 1)
        return FAIL(error, STATUS_USAGE,
                    "the sides are those of a folder, of --side, or guests; choose one way, and "
                    "put a command after --");
    if (own->exits.count && call->program.count)
        return FAIL(error, STATUS_USAGE, "ab times either a command or exits; leave one out");
    TRY(session_open(session, error));
    if (own->inside)
        return side_serve(session, own->inside, error);
    EACH(name, own->exits) {
        const struct exit_type *exit;
        TRY(exit_find(&session->exits, name, &exit, error));
        PUSH(exits, exit->name);
    }
    PUSH(exits, NULL);
    describe_run(session, KIND_MEASURE);

    struct side_job job = {.command = call->program.items,
                           .exits = own->exits.count ? exits.items : plain_exits};
    if (call->operands.count)
        return compare_boots(call, job, error);
    int status = take_turns(call, &sides, job, error);
    sides_free(&sides);
    return status;
}

static const struct option_spec options[] = {
    {"side", "NAME=PREFIX", "a side, started through those words", parse_another, AT(sides)},
    {"kernel", "FILE", "a side that boots this kernel as a guest", parse_another,
     AT(guests.kernels)},
    {"append", "OPTIONS", "a guest side with these boot options", parse_another,
     AT(guests.appends)},
    {"each-fix", NULL, "a guest side without each fix of this kernel", parse_flag,
     AT(guests.each_fix)},
    {"exit", "LIST", "what to time, where there is no command", parse_list, AT(exits)},
    {"program", "PATH", "exitbench in the sides (default: as here)", parse_text, AT(program)},
    {"inside", "JOB", "how ab starts itself within a side", parse_text, AT(inside)},
    {0},
};

COMMAND(.name = "ab", .example = "ab --append=pti=on --append=pti=off -- make",
        .usage = "ab [FOLDER] [OPTIONS] [-- COMMAND...]",
        .summary = "which of two kernels or settings is faster?", .rank = 7,
        .unfit_formats = "benchmark-action", .traits = COMMAND_STARTS_PROCESSES | COMMAND_RUNS,
        .most_operands = 1, .shared_options = "time launches cpu seed label", .options = options,
        .options_size = sizeof(struct options), .run = run);
