/* What to say of a word that is no command. */
#include "bench/cli/command.h"

int check_first_word(const char *word, struct error *error)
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
