/* Checks the values of options. */
#include "bench/cli/command.h"
#include "host-vmm/mitigations/mitigation.h"

enum { MOST_SECONDS = 86400 };

int parse_flag(UNUSED const struct option_spec *spec, void *field, UNUSED char *value)
{
    *(bool *)field = true;
    return STATUS_OK;
}

int parse_text(UNUSED const struct option_spec *spec, void *field, char *value)
{
    *(const char **)field = value;
    return STATUS_OK;
}

int parse_list(const struct option_spec *spec, void *field, char *value)
{
    struct texts *list = field;
    size_t limit = spec->parse == parse_list && spec->highest ? spec->highest : MAX_MITIGATIONS;
    while (value) {
        const char *item = text_trim(strsep(&value, ","));
        if (!item[0] || list->count == limit)
            return REFUSE("give up to %zu names with one comma between them", limit);
        if (spec->choices && !is_one_of(item, spec->choices))
            return REFUSE("give %s", spec->help);
        PUSH(*list, item);
    }
    return STATUS_OK;
}

static int whole(const struct option_spec *spec, const char *text, uint64_t *number)
{
    if (!parse_unsigned(text, number) || *number < spec->lowest || *number > spec->highest)
        return REFUSE("give a whole number from %lu to %lu", spec->lowest, spec->highest);
    return STATUS_OK;
}

int parse_whole(const struct option_spec *spec, void *field, char *value)
{
    return whole(spec, value, field);
}

int parse_wholes(const struct option_spec *spec, void *field, char *value)
{
    uint64_t number;
    TRY(parse_list(spec, field, value));
    EACH(item, *(struct texts *)field) {
        TRY(whole(spec, item, &number));
    }
    return STATUS_OK;
}

const char *scan_decimal(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    bool plain = end > text && end <= text + strspn(text, "0123456789.eE+");
    return plain && *value < 1e15 ? end : NULL;
}

int parse_seconds(UNUSED const struct option_spec *spec, void *field, char *value)
{
    double *seconds = field;
    const char *unit = scan_decimal(value, seconds);
    if (!unit || (*unit && !same_text(unit, "s")) || *seconds <= 0 || *seconds > MOST_SECONDS)
        return REFUSE("give a number of seconds above 0 and up to %d, such as 2 or 0.5",
                      MOST_SECONDS);
    return STATUS_OK;
}

int parse_amount(UNUSED const struct option_spec *spec, void *field, char *value)
{
    struct amount *amount = field;
    const char *unit = scan_decimal(value, &amount->value);
    if (!unit || !is_one_of(unit, (const char *[]){"", "%", "cycles", NULL}))
        return REFUSE("give a percentage such as 3%% or a number of cycles such as 50");
    amount->given = true;
    amount->is_percent = *unit == '%';
    return STATUS_OK;
}

int parse_another(UNUSED const struct option_spec *spec, void *field, char *value)
{
    PUSH(*(struct texts *)field, value);
    return STATUS_OK;
}

/* What a shell would act on, outside quotes and within double quotes. */
#define SHELL_SYNTAX "|&;<>$`*?[\\\n"
#define QUOTED_SHELL_SYNTAX "$`"

static bool is_shell_syntax(char character, char quote, bool starts_word)
{
    if (quote)
        return quote == '"' && strchr(QUOTED_SHELL_SYNTAX, character);
    return strchr(SHELL_SYNTAX, character) || (starts_word && strchr("~#", character));
}

int split_command(const char *text, bool refuses_shell_syntax, struct texts *words)
{
    SCOPED_POINTER(char) word = allocate(strlen(text) + 1, 1);

    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        size_t length = 0;
        char quote = '\0';
        for (; *text && (quote || *text != ' '); text++) {
            if (refuses_shell_syntax && is_shell_syntax(*text, quote, length == 0))
                return REFUSE(
                    "no shell reads the command, so '%c' would have no meaning. Use sh -c, as in "
                    "\"sh -c 'sort FILE | uniq'\", or put single quotes around it",
                    *text);
            if (*text == quote)
                quote = '\0';
            else if (!quote && strchr("'\"", *text))
                quote = *text;
            else
                word[length++] = *text;
        }
        if (quote)
            return REFUSE("it has a %c that is not closed", quote);
        PUSH(*words, textf("%.*s", (int)length, word));
    }
    return STATUS_OK;
}

int parse_command(UNUSED const struct option_spec *spec, void *field, char *value)
{
    struct texts *words = field;

    words->count = 0;
    TRY(split_command(value, true, words));
    return words->count ? STATUS_OK : REFUSE("it has no words");
}
