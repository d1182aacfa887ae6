/* Splits a command line. Abbreviations are refused, so that a new option never breaks a script. */
#include "bench/cli/shared_options.h"
#include "bench/report/formats.h"

REGISTRY(struct command, commands, commands_start, commands_end);

enum { DEFAULT_SEEDS = 999983 };

static bool is_listed(const char *name, const char *names)
{
    return strstr(textf(" %s ", or_else(names, "")), textf(" %s ", name)) != NULL;
}

size_t offers_of(const struct command *command, struct offer offers[MAX_OPTIONS])
{
    size_t count = 0;
    for (const struct option_spec *spec = command->options; spec && spec->name; spec++)
        offers[count++] = (struct offer){spec, true};
    for (const struct option_spec *spec = shared_options; spec->name; spec++)
        if (is_listed(spec->name, command->shared_options) || is_listed(spec->name, OUTPUT_OPTIONS))
            offers[count++] = (struct offer){spec, false};
    return count;
}

static bool find_offer(const struct command *command, const char *name, struct offer *found,
                       struct suggestion *nearest)
{
    struct offer offers[MAX_OPTIONS];
    size_t count = offers_of(command, offers);
    for (size_t i = 0; i < count; i++) {
        *found = offers[i];
        if (same_text(found->spec->name, name))
            return true;
        suggest(nearest, textf("--%s", name), textf("--%s", found->spec->name));
    }
    return false;
}

static int find_option(const struct command *command, const char *name, struct offer *found,
                       struct error *error)
{
    struct suggestion nearest = {0}, elsewhere = {0};
    if (find_offer(command, name, found, &nearest))
        return STATUS_OK;
    for (const struct command *const *other = commands_start; other < commands_end; other++)
        if (find_offer(*other, name, found, &elsewhere))
            return FAIL(error, STATUS_USAGE,
                        "--%s does not apply to this command; --help lists what does", name);
    if (option_meant_by(name))
        return FAIL(error, STATUS_USAGE, "unknown option '-%s%s'; give %s", name[1] ? "-" : "",
                    name, option_meant_by(name));
    return FAIL(error, STATUS_USAGE, "unknown option '-%s%s'%s --help lists the options",
                name[1] ? "-" : "", name, suggestion_text(&nearest));
}

static bool is_list(const struct option_spec *spec)
{
    return spec->parse == parse_list || spec->parse == parse_wholes || spec->parse == parse_another;
}

/* The last value of an option counts, so that a script can override its own defaults. */
static void note_override(struct call *call, const struct option_spec *spec, const char *word)
{
    const char *earlier = property_find(&call->given, spec->name);

    if (!earlier)
        PUSH(call->given, ((struct property){spec->name, word}));
    else if (earlier != word && !is_list(spec) && !same_text(spec->name, "asm"))
        texts_add_once(&call->overridden, spec->name);
}

static int apply(struct call *call, struct offer offer, char *value, struct error *error)
{
    const struct option_spec *spec = offer.spec;
    const char *word = value ? textf("--%s=%s", spec->name, value) : textf("--%s", spec->name);
    char *owner = offer.own ? call->own : (char *)call;
    if (spec->parse(spec, owner + spec->offset, value, error))
        return FAIL(error, STATUS_USAGE, "bad %s: %s", word, error->text);
    if (same_text(spec->name, "format") && is_listed(value, call->command->unfit_formats))
        return FAIL(error, STATUS_USAGE,
                    "%s has nothing for the format %s; choose text, json or csv",
                    call->command->name, value);
    note_override(call, spec, word);
    if (!is_listed(spec->name, OUTPUT_OPTIONS))
        PUSH(call->repeat, word);
    call->seed_given |= same_text(spec->name, "seed");
    return STATUS_OK;
}

/* Moves *cursor on to the value if that is the next word. */
static int parse_option(struct call *call, char ***cursor, struct error *error)
{
    struct offer offer;
    char *value = **cursor + strspn(**cursor, "-"), *next = (*cursor)[1];
    const char *name = strsep(&value, "=");
    TRY(find_option(call->command, same_text(name, "h") ? "help" : name, &offer, error));
    const char *wanted = offer.spec->value;
    if (wanted && !value && next && !starts_with(next, "--")) {
        value = next;
        *cursor += 1;
    }
    if (wanted && same_text(value, ""))
        return FAIL(error, STATUS_USAGE, "--%s needs a value: --%s=%s", name, name, wanted);
    if (!wanted && value)
        return FAIL(error, STATUS_USAGE, "--%s takes no value", name);
    return apply(call, offer, value, error);
}

static const struct command *choose_command(const char *word)
{
    const struct command *chosen = *commands_start;
    for (const struct command *const *command = commands_start; command < commands_end; command++) {
        if (same_text(word, (*command)->name))
            return *command;
        if ((*command)->traits & COMMAND_DEFAULT)
            chosen = *command;
    }
    return chosen;
}

static int parse_words(struct call *call, char **arguments, struct error *error)
{
    unsigned traits = call->command->traits;
    for (bool only_operands = false; *arguments; arguments++) {
        const char *word = *arguments;
        bool divides_sides = traits & COMMAND_SIDES && same_text(word, "--vs");
        if (only_operands || word[0] != '-' || !word[1] || divides_sides) {
            PUSH(call->operands, word);
            /* What follows a wrapped program's name is that program's. */
            if (traits & COMMAND_WRAPS)
                only_operands = true;
        } else if (same_text(word, "--") && traits & COMMAND_RUNS) {
            if (!arguments[1])
                return FAIL(error, STATUS_USAGE, "-- needs a command after it");
            for (arguments++; *arguments; arguments++)
                PUSH(call->program, *arguments);
            break;
        } else if (same_text(word, "--")) {
            only_operands = true;
        } else {
            TRY(parse_option(call, &arguments, error));
        }
    }
    return STATUS_OK;
}

int call_parse(struct call *call, char **arguments, struct error *error)
{
    bool asks_help = same_text(*arguments, "help");
    arguments += asks_help;
    const struct command *command = choose_command(*arguments);
    *call = (struct call){.command = command,
                          .own = allocate(1, command->options_size),
                          .help = asks_help,
                          .asks_overview = asks_help};
    call->names_command = same_text(*arguments, command->name);
    call->wrapped = -1;
    call->request.site = site_find(or_else(command->site, "vmm"));
    call->request.cpu = -1;
    call->request.seed = (uint64_t)(seconds_now() * 1e6) % DEFAULT_SEEDS;
    TRY(format_find("text", &call->format, error));
    arguments += call->names_command;
    TRY(parse_words(call, arguments, error));
    PUSH(call->operands, NULL);
    call->operands.count--;
    call->keeps_output = command->traits & COMMAND_WRAPS;
    return STATUS_OK;
}
