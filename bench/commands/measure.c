/* `measure`, the default command: one row for each exit and mitigation, in our own VMM. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/analysis/summarise.h"
#include "bench/cli/command.h"
#include "bench/drive/carry_over.h"
#include "bench/drive/exits.h"
#include "bench/engine/describe.h"

struct options {
    struct texts exits;
};

struct choice {
    size_t count;
    const struct abi_exit *exits[MAX_EXITS];
    bool named[MAX_EXITS];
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
    if (!same_text(name, "all")) {
        TRY(image_find_exit(image, name, &exit, error));
        add_exit(choice, exit, true);
        return STATUS_OK;
    }
    for (exit = image->exits; exit < image->exits + image->exit_count; exit++)
        add_exit(choice, exit, false);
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

static int measure(struct session *session, const struct choice *choice, struct error *error)
{
    TRY(session_plan(session, NULL, error));
    describe_run(session, "measure");
    describe_guest(session);
    int status = exits_measure(session, choice->exits, choice->named, choice->count, error);
    return session_conclude(session, status, error);
}

static int measure_between_plain_exits(struct session *session, const struct choice *choice,
                                       struct error *error)
{
    struct session *plain[] = {time_plain_exit(session, choice->exits[0]), NULL};
    int status = measure(session, choice, error);
    if (session->complete && status != STATUS_INTERRUPTED)
        plain[1] = time_plain_exit(session, choice->exits[0]);
    if (plain[1] && plain[0]->complete && plain[1]->complete)
        judge_carry_over(session->result, plain[0]->result->rows.items[0],
                         plain[1]->result->rows.items[0]);
    for (size_t i = 0; i < COUNT(plain) && plain[i]; i++) {
        session_close(plain[i]);
        free(plain[i]);
    }
    return status;
}

static int run(struct call *call, struct error *error)
{
    struct options *own = call->own;
    struct session *session = call->session;
    struct choice choice = {0};
    call->request.guest_path = call->operands.items[0];
    TRY(check_operand(call->request.guest_path, error));
    TRY(session_open(session, NEEDS_KVM, error));
    if (!own->exits.count)
        PUSH(own->exits, "outl");
    EACH(name, own->exits) {
        TRY(choose_exit(&choice, &session->setting.image, name, error));
    }
    if (carry_over_matters(session))
        return measure_between_plain_exits(session, &choice, error);
    return measure(session, &choice, error);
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
