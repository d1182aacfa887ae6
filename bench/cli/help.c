/* Help on the commands, on one command's options, on a name, and on a word that is no command. */
#include "bench/cli/command.h"
#include "bench/report/view.h"
#include "bench/result/kernel.h"
#include "host-vmm/mitigations/mitigation.h"
#include "host-vmm/sites/backend.h"

REGISTRY(struct command, commands, commands_start, commands_end);

NAMED_LIST(commands, const struct command *);

static int by_rank(const void *a, const void *b)
{
    const struct command *first = *(const struct command *const *)a;
    const struct command *second = *(const struct command *const *)b;

    if (first->group != second->group)
        return first->group < second->group ? -1 : 1;
    return first->rank - second->rank;
}

static struct commands commands_in_order(void)
{
    struct commands commands = {0};

    for (const struct command *const *command = commands_start; command < commands_end; command++)
        PUSH(commands, *command);
    SORT(commands, by_rank);
    return commands;
}

int check_first_word(const char *word)
{
    if (!word || strpbrk(word, "./") || access(word, F_OK) == 0)
        return STATUS_OK;
    if (is_one_of(word, (const char *[]){"vmscape", "VMSCAPE", "spectre", "Spectre", "slow", "why",
                                         NULL}))
        return REFUSE(
            "'%s' is no command; the explain command says what the security fixes cost here", word);
    if (same_text(word, "version"))
        return REFUSE("'version' is no command; give --version");
    if (starts_with(word, "bhb") || sequence_find(word))
        return REFUSE("'%s' is no command; to measure it, give --mitigation=%s", word,
                      same_text(word, "bhb") ? "bhb-long" : word);

    struct commands commands = commands_in_order();
    struct suggestion nearest = {0};
    EACH(command, commands) {
        suggest(&nearest, word, command->name);
    }
    if (!nearest.distance)
        return REFUSE("the command '%s' must come before its options", word);
    return REFUSE("'%s' is neither a command nor a guest image%s The help command lists the "
                  "commands, and an exit goes after --exit",
                  word, suggestion_text(&nearest));
}

static void show_commands(const struct call *call)
{
    static const char *const headings[] = {[GROUP_MAIN] = "The main commands",
                                           [GROUP_MEASURE] = "What this machine can measure",
                                           [GROUP_COMPARE] = "Saved results",
                                           [GROUP_EXPLAIN] = "Running VMs",
                                           [GROUP_VERIFY] = "Whether a mitigation works",
                                           [GROUP_QEMU] = "Inside QEMU"};
    struct commands commands = commands_in_order();

    EACH_AT(i, command, commands) {
        if (call->names_command && command != call->command)
            continue;
        if (call->names_command)
            puts("Usage:");
        else if (i == 0 || command->group != commands.items[i - 1]->group)
            printf("%s%s:\n", i ? "\n" : "", headings[command->group]);
        printf("  %s %s\n      %s\n", own_command(), command->usage, command->summary);
    }
}

static void show_options(const struct command *command)
{
    SCOPED(offers) offers = offers_of(command);

    puts("\nOptions:");
    EACH(offer, offers) {
        const struct option_spec *spec = offer.spec;
        const char *usage = spec->value ? textf("%s=%s", spec->name, spec->value) : spec->name;
        if (spec->help)
            printf("  --%-23s%s\n", usage, spec->help);
    }
    printf("\nExample:\n  %s %s\n", own_command(), command->example);
    puts("\nExit status: 0 done, 1 a finding, 2 bad usage or input,\n3 the measurement failed, 77 "
         "cannot run on this host, 125 check cannot tell.");
}

/* Each by its name, with its summary. This must not start a VM, as `list` does. */
static int find_names(const struct call *call, struct properties *mitigations,
                      struct properties *exits)
{
    static struct image image;
    struct catalogue all = mitigation_catalogue(call->request.site);

    for (size_t i = 0; i < all.count && !all.items[i].is_pattern; i++)
        PUSH(*mitigations, ((struct property){all.items[i].name, all.items[i].summary}));
    TRY(image_open(&image, NULL));
    SCOPED(exit_types) types = exit_types_list(&image);
    EACH(exit, types) {
        PUSH(*exits, ((struct property){exit.name, exit.summary}));
    }
    return STATUS_OK;
}

/* For shell completion. */
static int show_names(const char *kind, const struct properties *mitigations,
                      const struct properties *exits)
{
    if (same_text(kind, "word")) {
        puts(glossary_words());
        return STATUS_OK;
    }
    if (!same_text(kind, "exit") && !same_text(kind, "mitigation"))
        return REFUSE("bad --help-names=%s: give exit, mitigation or word", kind);
    const struct properties *names = same_text(kind, "exit") ? exits : mitigations;
    EACH(named, *names) {
        puts(named.name);
    }
    return STATUS_OK;
}

static int show_meaning(const char *name, const struct properties *mitigations,
                        const struct properties *exits)
{
    const char *mitigation = property_find(mitigations, name), *exit = property_find(exits, name);
    const char *meaning = or_else(term_of(name).meaning, flaw_in_words(name));

    if (!mitigation && !exit && !meaning)
        return REFUSE("there is no help on '%s'. `help` shows the commands, and `list` shows the "
                      "mitigations and exits",
                      name);
    if (mitigation || exit)
        write_paragraph(stdout, textf("%s is %s: %s.", name, exit ? "an exit" : "a mitigation",
                                      or_else(exit, mitigation)));
    if (meaning)
        write_paragraph(stdout, meaning);
    if (mitigation || exit)
        printf("\nTo time it: %s --%s=%s\n", own_command(), exit ? "exit" : "mitigation", name);
    return STATUS_OK;
}

int show_help(const struct call *call)
{
    SCOPED(properties) mitigations = {0}, exits = {0};
    bool is_overview = call->asks_overview && !call->names_command;

    if (call->help_names || (is_overview && call->operands.count)) {
        TRY(find_names(call, &mitigations, &exits));
        if (call->help_names)
            return show_names(call->help_names, &mitigations, &exits);
        return show_meaning(texts_join(&call->operands, " "), &mitigations, &exits);
    }
    show_commands(call);
    if (!is_overview)
        show_options(call->command);
    if (!call->names_command)
        printf("\nWith no words at all, it measures every mitigation that this host has.\n"
               "`%s help NAME` explains a command, a mitigation, an exit, or a word of\n"
               "the output, such as ibpb, outl or core cycles.\n",
               own_command());
    return STATUS_OK;
}
