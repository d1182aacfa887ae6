/* Splits a command line. Abbreviations are refused, so that a new option never breaks a script. */
#include <stdlib.h>
#include <string.h>

#include "bench/cli/option_values.h"
#include "guest/shared/cpu.h"
#include "host-vmm/base/text.h"

static int find_option(const char *name, unsigned command, const struct option_spec **found,
                       struct error *error)
{
    struct suggestion nearest = {0};
    for (const struct option_spec *spec = option_specs; spec->name; spec++) {
        if (strcmp(spec->name, name) == 0) {
            *found = spec;
            if (!(spec->commands & command))
                return FAIL(error, STATUS_USAGE,
                            "--%s does not apply to this command; --help lists what does", name);
            return STATUS_OK;
        }
        if (spec->commands & command)
            suggest(&nearest, name, spec->name);
    }
    return FAIL(error, STATUS_USAGE, "unknown option '--%s'; did you mean '--%s'?", name,
                nearest.name);
}

/* Moves *cursor on to the value if that is the next word. */
static int parse_option(struct options *options, unsigned command, char ***cursor,
                        struct error *error)
{
    const struct option_spec *spec;
    char *value = **cursor + strspn(**cursor, "-"), *name = strsep(&value, "=");
    TRY(find_option(strcmp(name, "h") == 0 ? "help" : name, command, &spec, error));
    if (spec->value && !value && (*cursor)[1] && !starts_with((*cursor)[1], "--"))
        value = *++*cursor;
    if (spec->value && (!value || !value[0]))
        return FAIL(error, STATUS_USAGE, "--%s needs a value: --%s=%s", name, name, spec->value);
    if (!spec->value && value)
        return FAIL(error, STATUS_USAGE, "--%s takes no value", name);
    json_t *word = new_text("--%s%s%s", spec->name, value ? "=" : "", value ? value : "");
    int status = spec->apply(options, value, error);
    if (status)
        error_set(error, "bad %s: %s", as_text(word), error->text);
    if (spec->commands != FOR_ALL)
        json_array_append(options->repeat, word);
    json_decref(word);
    return status;
}

int options_parse(struct options *options, unsigned command, char **arguments, struct error *error)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    *options = (struct options){.request = {.cpu = -1, .seed = fenced_tsc() % 999983},
                                .operands = allocate(count + 1, sizeof(char *)),
                                .repeat = json_array()};
    TRY(format_find("text", &options->format, error));
    for (bool only_operands = false; *arguments; arguments++) {
        char *word = *arguments;
        if (only_operands || word[0] != '-' || !word[1]) {
            options->operands[options->operand_count++] = word;
            /* What follows a wrapped program's name is that program's. */
            only_operands |= command == FOR_WRAP;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (command == FOR_COMPARE && strcmp(word, "--vs") == 0 && !options->has_vs) {
            options->has_vs = true;
            options->vs_at = options->operand_count;
        } else {
            TRY(parse_option(options, command, &arguments, error));
        }
    }
    return STATUS_OK;
}

void options_free(struct options *options)
{
    free(options->operands);
    json_decref(options->repeat);
}

void options_explain(unsigned command, FILE *out)
{
    fputs("\nOptions:\n", out);
    for (const struct option_spec *spec = option_specs; spec->name; spec++) {
        char usage[40] = "";
        APPEND(usage, "", "--%s%s%s", spec->name, spec->value ? "=" : "",
               spec->value ? spec->value : "");
        if (spec->commands & command)
            fprintf(out, "  %-25s%s\n", usage, spec->help);
    }
}
