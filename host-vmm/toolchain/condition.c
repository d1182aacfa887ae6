/* Hands the user's definitions to the tools, and finds the names that nobody has decided. */
#include <stdlib.h>
#include <string.h>

#include "host-vmm/toolchain/source.h"

/* embedded.asm */
extern const char kernel_macros[], kernel_macros_end[];

/* These are never set in the assembly of an x86-64 kernel. */
static const char *const settled[] = {
    "CONFIG_X86_32",    "CONFIG_UML",  "COMPILE_OFFSETS", "BUILD_VDSO",  "BUILD_VDSO32",
    "MODULE",           "__i386__",    "__ILP32__",       "__aarch64__", "__cplusplus",
    "__clang__",        "__CHECKER__", "__APPLE__",       "_WIN32",      "_WIN64",
    "EXITBENCH_CANARY", NULL};

static const struct define *define_of(const struct sequence_file *file, const char *name)
{
    for (size_t i = 0; i < file->defines.count; i++)
        if (same_text(file->defines.items[i].name, name))
            return &file->defines.items[i];
    return NULL;
}

static bool is_off(const struct define *define)
{
    return same_text(define->value, "0");
}

int refuse_undecided(const struct sequence_file *file, struct texts *names, struct error *error)
{
    size_t count = names->count;
    const char *list = texts_join(names, ", "), *options = texts_join(names, "=1@");

    free(names->items);
    *names = (struct texts){0};
    if (!count)
        return STATUS_OK;
    return FAIL(error, STATUS_USAGE,
                "its code depends on %s, which nothing sets; say which variant you mean with 1 or "
                "0 for each, by adding this to %s: @%s=1",
                list, file->path, options);
}

/* Whether text has the name in one of these places, where @ stands for it. */
static bool has_form(const char *text, const char *name, const char *const *forms)
{
    for (; *forms; forms++) {
        const char *gap = strchr(*forms, '@');
        size_t before = (size_t)(gap - *forms);
        for (const char *at = text; (at = find_name(at, name)); at += strlen(name)) {
            const char *left = at, *right = at + strlen(name);
            while (left > text && strchr(" \t", left[-1]))
                left--;
            if ((size_t)(left - text) >= before && strncmp(left - before, *forms, before) == 0 &&
                starts_with(right + strspn(right, " \t"), gap + 1))
                return true;
        }
    }
    return false;
}

static bool is_tested_by_assembler(const char *text, const char *name)
{
    return has_form(text, name,
                    (const char *[]){".ifdef@", ".ifndef@", ".ifnotdef@", "%ifdef@", "%ifndef@",
                                     "%elifdef@", "%elifndef@", NULL});
}

/* A macro would turn counts(%rip) into an offset from the instruction, so it becomes data. */
static bool is_variable(const char *text, const char *name)
{
    return has_form(
        text, name,
        (const char *[]){"@(%rip)", "_ASM_RIP(@", "@[rip]", "[@]", "rip+@]", "rip +@]", NULL});
}

int decide_conditionals(const struct sequence_file *file, const char *text, char mark,
                        struct texts *words, struct error *error)
{
    static const char *const definitions[] = {"@:",      "@=",      "@equ",    ".set@",  ".equ@",
                                              ".equiv@", "define@", "assign@", "undef@", NULL};
    struct texts undecided = {0};

    for (const char *at = text; (at = strchr(at, mark)); at++) {
        const char *tested = at + 1 + name_length(at + 1);
        tested += strspn(tested, " \t");
        if (!starts_with(at + 1, "if") && !starts_with(at + 1, "elif"))
            continue;
        const char *name = intern("%.*s", (int)name_length(tested), tested);
        bool is_ours = starts_with(tested + strlen(name), "; .size"); /* SYM_END */
        if (name[0] && !is_ours && is_tested_by_assembler(at, name) && !define_of(file, name) &&
            !has_form(text, name, definitions))
            texts_add_once(&undecided, name);
    }
    EACH(define, file->defines) {
        bool is_tested = is_tested_by_assembler(text, define.name);
        if (!find_name(text, define.name) || (is_tested && is_off(&define)) ||
            is_variable(text, define.name))
            continue;
        PUSH(*words, mark == '%' ? "-D" : "--defsym");
        PUSH(*words, intern("%s=%s", define.name, define.value));
    }
    return refuse_undecided(file, &undecided, error);
}

/* A name that is off stays undefined if #ifdef asks about it, unless only to give a default. */
static int run_preprocessor(const struct sequence_file *file, const char *text, const char *listing,
                            const char *tests, struct tool_run *run, struct error *error)
{
    *run = tool_begin("cc", file->path);
    PUSH(run->words, "-E");
    PUSH(run->words, "-xassembler-with-cpp");
    PUSH(run->words, listing);
    if (tests)
        PUSH(run->words, "-Werror=undef");
    EACH(define, file->defines) {
        bool stays_undefined = is_off(&define) &&
                               !has_form(text, define.name, (const char *[]){"define@", NULL}) &&
                               (!tests || strstr(tests, intern("#undef %s\n", define.name)));
        PUSH(run->words, intern("-DEXITBENCH_SET_%s=%d", define.name, !is_off(&define)));
        if (!stays_undefined && !is_variable(text, define.name) &&
            !is_tested_by_assembler(text, define.name))
            PUSH(run->words, intern("-D%s=%s", define.name, define.value));
    }
    int status = tool_run(run, text, error);
    if (status != STATUS_FAILED)
        return status;
    return FAIL(
        error, STATUS_USAGE,
        "it does not assemble:\n%.1500s\nA name that is not defined can be set with %s@NAME=VALUE",
        run->said, file->path);
}

/* tests lists each name that a conditional found undefined, and macros those defined in the end. */
static int check_decisions(const struct sequence_file *file, const char *source, const char *tests,
                           const char *macros, struct error *error)
{
    const char *canary = strstr(tests, "#undef EXITBENCH_CANARY\n");
    struct texts undecided = {0};

    if (!canary && has_directives(source))
        return FAIL(error, STATUS_USAGE,
                    "its conditionals cannot be checked, because cc is not GCC; put GCC first on "
                    "PATH, or give a .o file");
    for (const char *at = or_else(canary, ""); (at = strstr(at, "\n#undef ")); at++) {
        const char *start = at + strlen("\n#undef "),
                   *name = intern("%.*s", (int)name_length(start), start);
        bool by_file = strstr(macros, intern("#define %s ", name)) ||
                       strstr(macros, intern("#define %s(", name)) ||
                       has_form(source, name, (const char *[]){"undef@", NULL});
        if (!by_file && !define_of(file, name) && !is_one_of(name, settled) &&
            !(starts_with(name, "__") && !find_name(source, name)))
            texts_add_once(&undecided, name);
    }
    for (const char *at = source; (at = strstr(at, "IS_ENABLED(")); at++) {
        const char *start = at + strlen("IS_ENABLED("),
                   *name = intern("%.*s", (int)name_length(start), start);
        if (!strstr(macros, intern("#define EXITBENCH_SET_%s ", name)))
            texts_add_once(&undecided, name);
    }
    TRY(refuse_undecided(file, &undecided, error));
    EACH(define, file->defines) {
        const char *own = strstr(macros, intern("#define %s ", define.name));
        if (own && !starts_with(own, intern("#define %s %s\n", define.name, define.value)))
            return FAIL(
                error, STATUS_USAGE,
                "it defines %s itself, which overrides @%s=%s; put #ifndef %s around that line",
                define.name, define.name, define.value, define.name);
    }
    return STATUS_OK;
}

static const char *with_macros_and_variables(const struct sequence_file *file, const char *source)
{
    const char *variables = "";

    EACH(define, file->defines) {
        if (is_variable(source, define.name))
            variables = intern("%s%s: .quad %s\n", variables, define.name, define.value);
    }
    return intern("#line 1 \"exitbench's macros\"\n%.*s\n#line 1 \"%s\"\n%s\n.section .rodata\n%s",
                  (int)(kernel_macros_end - kernel_macros), kernel_macros,
                  strpbrk(file->path, "\"\\\n") ? "the file" : file->path, source, variables);
}

int preprocess(const struct sequence_file *file, const char *text, struct bytes *made,
               struct error *error)
{
    const char *whole = with_macros_and_variables(file, text);
    struct tool_run tests = {0}, macros = {0}, last = {0};
    int status = run_preprocessor(file, whole, "-dU", NULL, &tests, error);

    if (!status)
        status = run_preprocessor(file, whole, "-dM", NULL, &macros, error);
    if (!status)
        status =
            check_decisions(file, text, (char *)tests.made.data, (char *)macros.made.data, error);
    if (!status)
        status = run_preprocessor(file, whole, "-dI", (char *)tests.made.data, &last, error);
    free(tests.made.data);
    free(macros.made.data);
    *made = last.made;
    return status;
}
