/* Runs the assembler. A name matters if the assembler's listing changes when it is defined. */
#include "bench/assemble/source.h"

#define DEFINED_MARK "exitbench-defined"

enum { MOST_TESTED = 64 };

/* The symbols of as can only be numbers. */
static bool takes(const struct recipe *recipe, struct property define)
{
    uint64_t number;

    return define.value && !texts_have(&recipe->variables, define.name) &&
           (recipe->syntax == NASM || parse_unsigned(define.value, &number));
}

static void add_define(const struct recipe *recipe, struct tool_run *run, struct property define)
{
    if (recipe->syntax == NASM && texts_have(&recipe->symbols, define.name)) {
        PUSH(run->words, "--before");
        PUSH(run->words, textf("%s equ %s", define.name, define.value));
        define.value = define.name;
    }
    PUSH(run->words, recipe->syntax == NASM ? "-D" : "--defsym");
    PUSH(run->words, textf("%s=%s", define.name, define.value));
}

struct tool_run assembler_begin(const struct recipe *recipe, const struct texts *undefined)
{
    bool is_nasm = recipe->syntax == NASM;
    struct tool_run run = tool_begin(is_nasm ? "nasm" : "as", recipe->file->path);

    /* Each listing has included files and macros' lines, and shows which lines were assembled. */
    run.listing_option = is_nasm ? "-l" : "-alcmn=";
    PUSH(run.words, is_nasm ? "-Lefmp" : "--listing-rhs-width=4096");
    PUSH(run.words, is_nasm ? "-felf64" : "--64");
    if (recipe->syntax == INTEL) {
        PUSH(run.words, "-msyntax=intel");
        PUSH(run.words, "-mnaked-reg");
    }
    EACH(define, recipe->file->defines) {
        if (takes(recipe, define) && !texts_have(undefined, define.name))
            add_define(recipe, &run, define);
    }
    return run;
}

/* Each name after a word such as ifdef. NASM lists such a line before it fills in a macro's
 * parameters, so the parameters count too. Too many is harmless, since each is then tried. */
static void find_tested(const struct bytes *made, struct texts *names)
{
    const char *listing = or_else((char *)made->data, "");
    bool tests_parameter = strcasestr(listing, "def %") != NULL, is_tested = false, in_call = false;

    for (const char *at = listing; *at && names->count <= MOST_TESTED;
         at += MOST(name_length(at), 1)) {
        size_t length = name_length(at);
        in_call = *at != '\n' && (in_call || (tests_parameter && starts_with(at, "[macro]")));
        if (length && (is_tested || in_call) && !strchr("0123456789", *at))
            texts_add_once(names, textf("%.*s", (int)length, at));
        is_tested = length ? length > 3 && strncasecmp(at + length - 3, "def", 3) == 0
                           : is_tested && strchr(" \t", *at);
    }
}

static int assemble(const struct recipe *recipe, const struct texts *undefined, const char *added,
                    const char *text, struct tool_run *run)
{
    tool_free(run);
    *run = assembler_begin(recipe, undefined);
    /* A macro that stands for itself changes nothing but the conditionals. */
    if (added)
        add_define(recipe, run, (struct property){added, recipe->syntax == NASM ? added : "1"});
    return tool_run(run, text);
}

/* Whether an undefined name selects lines, and is not the file's own. */
static int is_open(const struct recipe *recipe, const struct texts *undefined, const char *name,
                   const char *text, bool *answer)
{
    SCOPED(tool_run) without = {0}, with = {0};
    const char *test =
        recipe->syntax == NASM
            ? textf("%s\n%%ifdef %s\n%%fatal " DEFINED_MARK "\n%%endif\n", text, name)
            : textf("%s\n.ifdef %s\n.error \"" DEFINED_MARK "\"\n.endif\n", text, name);
    int statuses[] = {assemble(recipe, undefined, NULL, text, &without),
                      assemble(recipe, undefined, name, text, &with), STATUS_OK};

    *answer = !same_text((char *)with.listing.data, (char *)without.listing.data);
    if (*answer)
        statuses[2] = assemble(recipe, undefined, NULL, test, &without);
    *answer &= !strstr(without.said, DEFINED_MARK);
    for (size_t i = 0; i < COUNT(statuses); i++)
        if (statuses[i] > STATUS_FINDING)
            return statuses[i];
    return STATUS_OK;
}

/* A name that is off stays undefined if it is open. That selects other lines, with other names. */
int assemble_checked(const struct recipe *recipe, const char *text, struct tool_run *run)
{
    SCOPED(texts) undefined = {0}, tested = {0}, undecided = {0};
    int status = assemble(recipe, &undefined, NULL, text, run);

    find_tested(&run->listing, &tested);
    for (size_t i = 0; i < tested.count && status <= STATUS_FINDING; i++) {
        if (tested.count > MOST_TESTED)
            return REFUSE("its conditionals test more than the limit of %d names; paste only the "
                          "function and the macros that it uses",
                          MOST_TESTED);
        const char *name = tested.items[i], *value = property_find(&recipe->file->defines, name);
        bool is_set = takes(recipe, (struct property){name, value}), open = false;
        if (is_set && !same_text(value, OFF))
            continue;
        PUSH(undefined, name);
        TRY(is_open(recipe, &undefined, name, text, &open));
        if (!open) {
            undefined.count--;
        } else if (is_set) {
            status = assemble(recipe, &undefined, NULL, text, run);
            find_tested(&run->listing, &tested);
        } else {
            PUSH(undecided, name);
        }
    }
    TRY(refuse_undecided(recipe->file, &undecided));
    return status;
}
