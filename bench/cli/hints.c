/* What to say of a word that is no command, or no option. */
#include "bench/cli/command.h"

REGISTRY(struct command, commands, commands_start, commands_end);

static int by_rank(const void *a, const void *b)
{
    const struct command *first = *(const struct command *const *)a;
    const struct command *second = *(const struct command *const *)b;

    if (first->group != second->group)
        return first->group < second->group ? -1 : 1;
    return first->rank - second->rank;
}

void commands_list(const struct command *list[MAX_COMMANDS])
{
    size_t count = LEAST((size_t)(commands_end - commands_start), MAX_COMMANDS - 1);
    memcpy(list, commands_start, count * sizeof(const struct command *));
    qsort(list, count, sizeof(const struct command *), by_rank);
    list[count] = NULL;
}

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
    if (same_text(word, "version"))
        return FAIL(error, STATUS_USAGE, "'version' is no command; give --version");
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

const char *option_meant_by(const char *name)
{
    static struct property habits[] = {
        {"m", "--mitigation"},  {"v", "--verbose"}, {"V", "--version"},  {"json", "--format=json"},
        {"runs", "--launches"}, {"o", "--save"},    {"output", "--save"}};

    return property_find(&(struct properties){habits, COUNT(habits)}, name);
}
