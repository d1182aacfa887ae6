/* Runs the C preprocessor, and asks it which names its conditionals found undefined. */
#include "bench/assemble/source.h"

#define ENABLED_PREFIX "EXITBENCH_SET_" /* see IS_ENABLED in kernel_macros.inc */

/* embedded.asm */
extern const char kernel_macros[], kernel_macros_end[];

/* These are never set in the assembly of an x86-64 kernel. */
static const char *const settled[] = {
    "CONFIG_X86_32",    "CONFIG_UML",  "COMPILE_OFFSETS", "BUILD_VDSO",  "BUILD_VDSO32",
    "MODULE",           "__i386__",    "__ILP32__",       "__aarch64__", "__cplusplus",
    "__clang__",        "__CHECKER__", "__APPLE__",       "_WIN32",      "_WIN64",
    "EXITBENCH_CANARY", NULL};

/* Each name that follows the mark in a tool's output. */
static void find_names(const void *output, const char *mark, struct groups *names)
{
    for (const char *at = output; at && (at = strstr(at, mark));) {
        at += strlen(mark);
        if (name_length(at))
            groups_add(names, textf("%.*s", (int)name_length(at), at), (void *)at);
    }
}

int preprocess(const struct recipe *recipe, const struct texts *undefined, const char *option,
               struct tool_run *run)
{
    const char *path = recipe->file->path;

    tool_free(run);
    *run = tool_begin("cc", path);
    PUSH(run->words, "-E");
    PUSH(run->words, "-xassembler-with-cpp");
    PUSH(run->words, option);
    EACH(define, recipe->file->defines) {
        bool keeps_name = texts_have(&recipe->variables, define.name) ||
                          texts_have(&recipe->symbols, define.name);
        PUSH(run->words,
             textf("-D" ENABLED_PREFIX "%s=%d", define.name, !same_text(define.value, OFF)));
        if (!texts_have(undefined, define.name))
            PUSH(run->words,
                 textf("-D%s=%s", define.name, keeps_name ? define.name : define.value));
    }
    return tool_run(run, textf("#line 1 \"exitbench's macros\"\n%.*s\n#line 1 \"%s\"\n%s\n",
                               (int)(kernel_macros_end - kernel_macros), kernel_macros,
                               strpbrk(path, "\"\\\n") ? "the file" : path, recipe->text));
}

/* The names that a conditional found undefined, and that the file itself never sets or unsets. */
static int find_open_names(const struct recipe *recipe, const struct texts *undefined,
                           struct texts *open, struct tool_run *run)
{
    SCOPED(groups) tested = {0}, set = {0};

    TRY(preprocess(recipe, undefined, "-dU", run));
    find_names(run->made.data, "\n#undef ", &tested);
    if (!tested.count && has_directives(recipe->text))
        return REFUSE("its conditionals cannot be checked, because cc is not GCC; put GCC first on "
                      "PATH, or give a .o file");
    TRY(preprocess(recipe, undefined, "-dD", run));
    find_names(run->made.data, "\n#define ", &set);
    EACH(macro, set) {
        const char *name = macro->name, *value = property_find(&recipe->file->defines, name);
        if (value && macro->count > 1 &&
            !starts_with(macro->items[macro->count - 1], textf("%s %s\n", name, value)))
            return REFUSE(
                "it defines %s itself, which overrides @%s=%s; put #ifndef %s around that line",
                name, name, value, name);
    }
    find_names(run->made.data, "\n#undef ", &set);
    open->count = 0;
    EACH(name, tested) {
        if (!index_find(&set.by_name, name->name) && !is_one_of(name->name, settled))
            PUSH(*open, name->name);
    }
    return STATUS_OK;
}

/* A name that is off stays undefined if #ifdef asks about it, unless only to give a default. */
static int choose_undefined(const struct recipe *recipe, struct texts *undefined,
                            struct texts *open, struct tool_run *run)
{
    EACH(define, recipe->file->defines) {
        if (same_text(define.value, OFF))
            PUSH(*undefined, define.name);
    }
    for (size_t before = SIZE_MAX; before != undefined->count;) {
        TRY(find_open_names(recipe, undefined, open, run));
        before = undefined->count;
        undefined->count = 0;
        for (size_t i = 0; i < before; i++)
            if (texts_have(open, undefined->items[i]))
                undefined->items[undefined->count++] = undefined->items[i];
    }
    return STATUS_OK;
}

int preprocess_checked(const struct recipe *recipe, struct tool_run *run)
{
    SCOPED(texts) undefined = {0}, open = {0}, undecided = {0};
    SCOPED(groups) options = {0};

    TRY(choose_undefined(recipe, &undefined, &open, run));
    int status = preprocess(recipe, &undefined, "-Werror=undef", run);
    find_names(status ? run->said : (char *)run->made.data, ENABLED_PREFIX, &options);
    EACH(option, options) {
        PUSH(open, option->name);
    }
    /* The system's headers test many names of the compiler's, which start with two underscores. */
    EACH(name, open) {
        if (undecided.count < MOST_NAMED && !property_find(&recipe->file->defines, name) &&
            (!starts_with(name, "__") || strstr(recipe->text, name)))
            texts_add_once(&undecided, name);
    }
    TRY(refuse_undecided(recipe->file, &undecided));
    return status;
}
