/* Splits a command that was given as one text. No shell reads it. */
#include "bench/cli/command.h"

/* What a shell would act on, outside quotes and within double quotes. */
#define SHELL_SYNTAX "|&;<>$`*?[\\\n"
#define QUOTED_SHELL_SYNTAX "$`"

static bool is_shell_syntax(char character, char quote, bool starts_word)
{
    if (quote)
        return quote == '"' && strchr(QUOTED_SHELL_SYNTAX, character);
    return strchr(SHELL_SYNTAX, character) || (starts_word && strchr("~#", character));
}

int split_command(const char *text, bool refuses_shell_syntax, struct texts *words,
                  struct error *error)
{
    SCOPED_POINTER(char) word = allocate(strlen(text) + 1, 1);

    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        size_t length = 0;
        char quote = '\0';
        for (; *text && (quote || *text != ' '); text++) {
            if (refuses_shell_syntax && is_shell_syntax(*text, quote, length == 0))
                return FAIL(error, STATUS_USAGE,
                            "no shell reads the command, so '%c' would have no meaning. Use sh -c, "
                            "as in \"sh -c 'sort FILE | uniq'\", or put single quotes around it",
                            *text);
            if (*text == quote)
                quote = '\0';
            else if (!quote && strchr("'\"", *text))
                quote = *text;
            else
                word[length++] = *text;
        }
        if (quote)
            return FAIL(error, STATUS_USAGE, "it has a %c that is not closed", quote);
        PUSH(*words, textf("%.*s", (int)length, word));
    }
    return STATUS_OK;
}

int parse_command(UNUSED const struct option_spec *spec, void *field, char *value,
                  struct error *error)
{
    struct texts *words = field;

    words->count = 0;
    TRY(split_command(value, true, words, error));
    return words->count ? STATUS_OK : FAIL(error, STATUS_USAGE, "it has no words");
}
