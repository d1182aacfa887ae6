/* Splits a command line. Abbreviations are refused, so that a new option never breaks a script. */
#include "bench/assemble/object.h"
#include "bench/cli/command.h"
#include "bench/report/formats.h"
#include "host-vmm/sites/driver.h"

REGISTRY(struct command, commands, commands_start, commands_end);

enum { DEFAULT_SEEDS = 999983 };

/* The options that every command takes. They play no part in repeating a run. */
#define OUTPUT_OPTIONS "format verbose save help help-names version"

static int parse_site(UNUSED const struct option_spec *spec, void *field, char *value)
{
    const struct site *site = site_find(value);
    const struct site_driver *driver = site ? site_driver(site) : NULL;
    if ((!driver || !driver->is_option) && !same_text(value, "host"))
        return REFUSE("give vmm or guest");
    *(const struct site **)field = site;
    return STATUS_OK;
}

static int parse_cpu(const struct option_spec *spec, void *field, char *value)
{
    uint64_t number;
    TRY(parse_whole(spec, &number, value));
    *(int *)field = (int)number;
    return STATUS_OK;
}

static int parse_route(UNUSED const struct option_spec *spec, void *field, char *value)
{
    enum route_kind *kind = field;
    for (*kind = ROUTE_NONE; *kind < ROUTE_KINDS; *kind += 1)
        if (same_text(value, or_else(route_name(*kind), "auto")))
            return STATUS_OK;
    return REFUSE("give kvm, prctl or msr");
}

static int parse_spec_ctrl(UNUSED const struct option_spec *spec, void *field, char *value)
{
    struct spec_ctrl_request *request = field;
    request->mode = same_text(value, "host") ? SPEC_CTRL_AS_HOST : SPEC_CTRL_GIVEN;
    if (request->mode == SPEC_CTRL_GIVEN && !parse_unsigned(value, &request->value))
        return REFUSE("give host, or a number such as 0x401");
    return STATUS_OK;
}

static int parse_precision(const struct option_spec *spec, void *field, char *value)
{
    const struct amount *amount = field;
    TRY(parse_amount(spec, field, value));
    return amount->value > 0 ? STATUS_OK : REFUSE("give a number above 0");
}

static int parse_probe(UNUSED const struct option_spec *spec, void *field, char *value)
{
    enum probe *probe = field;

    *probe = choice_named(probe_names, value);
    if (*probe != PROBE_HISTORY && *probe != PROBE_RETURNS)
        return REFUSE("give history or returns");
    return STATUS_OK;
}

static int parse_assembly(UNUSED const struct option_spec *spec, void *field, char *value)
{
    for (char *end = value; (end = strchr(end, '\n'));)
        *end = ';';
    PUSH(*(struct texts *)field, textf(ASSEMBLY_PREFIX "%s", value));
    return STATUS_OK;
}

static int parse_format(UNUSED const struct option_spec *spec, void *field, char *value)
{
    return format_find(value, field);
}

#define IN_CALL(member) .offset = offsetof(struct call, member)

/* The options that several commands take. */
static const struct option_spec shared_options[] = {
    {"mitigation", "LIST", "names, files of your own, or all", parse_list,
     IN_CALL(request.mitigations)},
    {"asm", "TEXT", "a few instructions as a mitigation", parse_assembly,
     IN_CALL(request.mitigations)},
    {"probe", "NAME", "history or returns: the effect to look for", parse_probe,
     IN_CALL(request.probe)},
    {"site", "vmm|guest", "where the mitigation runs (default vmm)", parse_site,
     IN_CALL(request.site)},
    {"baseline", "NAME", "also compare each row with this one", parse_text,
     IN_CALL(request.baseline)},
    {"label", "TEXT", "a name for this run, such as a commit", parse_text, IN_CALL(request.label)},
    {"time", "SECONDS", "the time to measure for", parse_seconds, IN_CALL(request.seconds)},
    {"precision", "N[%]", "measure until intervals are this narrow", parse_precision,
     IN_CALL(request.precision)},
    {"counters", "LIST", "perf events to count for each exit", parse_list,
     IN_CALL(request.counters), .highest = MAX_COUNTERS},
    {"launches", "N", "fresh processes; a verdict needs 10", parse_whole, IN_CALL(request.launches),
     1, MAX_LAUNCHES},
    {"cpu", "N", "the CPU to use", parse_cpu, IN_CALL(request.cpu), 0, INT32_MAX},
    /* Larger integers do not survive every JSON reader. */
    {"seed", "N", "repeats a run's order and placement", parse_whole, IN_CALL(request.seed), 0,
     BIT(53) - 1},
    {"ibpb-route", "ROUTE", "kvm, prctl, or msr (root; taints the kernel)", parse_route,
     IN_CALL(request.ibpb_route)},
    {"unverified", NULL, "give figures whose effect was not shown", parse_flag,
     IN_CALL(request.unverified)},
    {"guest-spec-ctrl", "N|host", "the guest's SPEC_CTRL (default host)", parse_spec_ctrl,
     IN_CALL(request.spec_ctrl)},
    {"format", "FORMAT",
     "text, json, csv, markdown, html, tap,\n                         prometheus, benchmark-action "
     "or bencher",
     parse_format, IN_CALL(format)},
    {"verbose", NULL, "also show the parts, the host and the notes", parse_flag, IN_CALL(verbose)},
    {"save", "FILE", "also write the JSON record to FILE", parse_text, IN_CALL(save)},
    {"help", NULL, "this text", parse_flag, IN_CALL(help)},
    {"help-names", "KIND", NULL, parse_text, IN_CALL(help_names)},
    {"version", NULL, "the program's version", parse_flag, IN_CALL(version)},
    {0},
};

static bool is_listed(const char *name, const char *names)
{
    return strstr(textf(" %s ", or_else(names, "")), textf(" %s ", name)) != NULL;
}

struct offers offers_of(const struct command *command)
{
    struct offers offers = {0};
    for (const struct option_spec *spec = command->options; spec && spec->name; spec++)
        PUSH(offers, ((struct offer){spec, true}));
    for (const struct option_spec *spec = shared_options; spec->name; spec++)
        if (is_listed(spec->name, command->shared_options) || is_listed(spec->name, OUTPUT_OPTIONS))
            PUSH(offers, ((struct offer){spec, false}));
    return offers;
}

static bool find_offer(const struct command *command, const char *name, struct offer *found,
                       struct suggestion *nearest)
{
    SCOPED(offers) offers = offers_of(command);
    EACH(offer, offers) {
        *found = offer;
        if (same_text(found->spec->name, name))
            return true;
        suggest(nearest, textf("--%s", name), textf("--%s", found->spec->name));
    }
    return false;
}

/* Our option for what other tools call by that name; or NULL. */
static const char *option_meant_by(const char *name)
{
    static struct property habits[] = {
        {"m", "--mitigation"},  {"v", "--verbose"}, {"V", "--version"},  {"json", "--format=json"},
        {"runs", "--launches"}, {"o", "--save"},    {"output", "--save"}};

    return property_find(&(struct properties){habits, COUNT(habits)}, name);
}

static int find_option(const struct command *command, const char *name, struct offer *found)
{
    struct suggestion nearest = {0}, elsewhere = {0};
    if (find_offer(command, name, found, &nearest))
        return STATUS_OK;
    for (const struct command *const *other = commands_start; other < commands_end; other++)
        if (find_offer(*other, name, found, &elsewhere))
            return REFUSE("--%s does not apply to this command; --help lists what does", name);
    if (option_meant_by(name))
        return REFUSE("unknown option '-%s%s'; give %s", name[1] ? "-" : "", name,
                      option_meant_by(name));
    return REFUSE("unknown option '-%s%s'%s --help lists the options", name[1] ? "-" : "", name,
                  suggestion_text(&nearest));
}

/* The last value of an option counts, so that a script can override its own defaults. */
static void note_override(struct call *call, const struct option_spec *spec, const char *word)
{
    const char *earlier = property_find(&call->given, spec->name);
    bool accumulates = spec->parse == parse_list || spec->parse == parse_wholes ||
                       spec->parse == parse_another || spec->parse == parse_assembly;

    if (!earlier)
        PUSH(call->given, ((struct property){spec->name, word}));
    else if (!accumulates && !same_text(earlier, word))
        texts_add_once(&call->overridden, spec->name);
}

static int apply(struct call *call, struct offer offer, char *value)
{
    const struct option_spec *spec = offer.spec;
    const char *word = value ? textf("--%s=%s", spec->name, value) : textf("--%s", spec->name);
    char *owner = offer.own ? call->own : (char *)call;
    if (spec->parse(spec, owner + spec->offset, value))
        return REFUSE("bad %s: %s", word, error_text());
    if (same_text(spec->name, "format") && is_listed(value, call->command->unfit_formats))
        return REFUSE("%s has nothing for the format %s; choose text, json or csv",
                      call->command->name, value);
    note_override(call, spec, word);
    if (!is_listed(spec->name, OUTPUT_OPTIONS))
        PUSH(call->repeat, word);
    call->seed_given |= same_text(spec->name, "seed");
    return STATUS_OK;
}

/* Moves *cursor on to the value if that is the next word. */
static int parse_option(struct call *call, char ***cursor)
{
    struct offer offer;
    char *value = **cursor + strspn(**cursor, "-"), *next = (*cursor)[1];
    const char *name = strsep(&value, "=");
    TRY(find_option(call->command, same_text(name, "h") ? "help" : name, &offer));
    const char *wanted = offer.spec->value;
    if (wanted && !value && next && !starts_with(next, "--")) {
        value = next;
        *cursor += 1;
    }
    if (wanted && same_text(value, ""))
        return REFUSE("--%s needs a value: --%s=%s", name, name, wanted);
    if (!wanted && value)
        return REFUSE("--%s takes no value", name);
    return apply(call, offer, value);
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

static int parse_words(struct call *call, char **arguments)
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
                return REFUSE("-- needs a command after it");
            for (arguments++; *arguments; arguments++)
                PUSH(call->program, *arguments);
            break;
        } else if (same_text(word, "--")) {
            only_operands = true;
        } else {
            TRY(parse_option(call, &arguments));
        }
    }
    return STATUS_OK;
}

int call_parse(struct call *call, char **arguments)
{
    bool asks_help = same_text(*arguments, "help");
    if (asks_help)
        arguments++;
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
    TRY(format_find("text", &call->format));
    if (call->names_command)
        arguments++;
    TRY(parse_words(call, arguments));
    PUSH(call->operands, NULL);
    call->operands.count--;
    call->keeps_output = command->traits & COMMAND_WRAPS;
    return STATUS_OK;
}
