/* Runs the system's assembler on a cleaned copy of the source. No name passes through a shell. */
#include <ctype.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host-vmm/base/child.h"
#include "host-vmm/base/decode.h"
#include "host-vmm/base/text.h"
#include "host-vmm/toolchain/object.h"

extern const char kernel_macros[], kernel_macros_end[];

enum { SOURCE, MACROS, OBJECT, FILES };

bool is_nasm_source(const char *path)
{
    return ends_with(path, ".asm") || ends_with(path, ".ASM");
}

/* Annotations emit no code, and new ones appear with every kernel, so they go by their prefix. */
static bool is_annotation(const char *statement)
{
    static const char *const prefixes[] = {"ANNOTATE",      "UNWIND_HINT",
                                           "EXPORT_SYMBOL", "STACK_FRAME_NON_STANDARD",
                                           "_ASM_NOKPROBE", "VALIDATE_UNRET"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (starts_with(statement, prefixes[i]))
            return true;
    return starts_with(statement, "#include <linux/") || starts_with(statement, "#include <asm/");
}

/* Blanks in place, so that line numbers stay true. */
static void drop_annotations(char *text)
{
    while (*(text += strspn(text, " \t\n;:"))) {
        bool drop = is_annotation(text);
        for (; *text && !strchr(drop ? "\n;" : "\n;:", *text); text++) {
            drop = drop && !starts_with(text, "/*") && !starts_with(text, "*/");
            if (drop)
                *text = ' ';
        }
    }
}

/* AT&T syntax marks every register with % and every immediate with $. */
static bool looks_like_intel(const char *text)
{
    for (const char *mark = text; (mark = strpbrk(mark, "%$")); mark++)
        if (isalnum((unsigned char)mark[1]) || mark[1] == '(' || mark[1] == '-')
            return false;
    return true;
}

/* The assembler knows the source only by its descriptor. */
static int quote_errors(const char *output, const char *alias, const char *path,
                        struct error *error)
{
    char text[sizeof(error->text)] = "";
    for (const char *found; (found = strstr(output, alias)); output = found + strlen(alias))
        APPEND(text, "", "%.*s%s", (int)(found - output), output, path);
    APPEND(text, "", "%s", output);
    return FAIL(error, STATUS_USAGE, "it does not assemble:\n%s",
                text[0] ? text_trim(text) : error->text);
}

static int run_assembler(const char *path, const char *text, char names[FILES][64],
                         struct error *error)
{
    char copy[PATH_MAX], folder[PATH_MAX + 4], found[PATH_MAX], output[1500];
    snprintf(copy, sizeof(copy), "%s", path);
    snprintf(folder, sizeof(folder), "%s%s/", path[0] == '/' ? "" : "./", dirname(copy));
    bool intel = looks_like_intel(text);
    const char *nasm[] = {"nasm", "-f",          "elf64",       "-I", folder,
                          "-o",   names[OBJECT], names[SOURCE], NULL};
    const char *gas[] = {
        "as",          "--64",        "-I",          folder,
        "-o",          names[OBJECT], names[SOURCE], intel ? "-msyntax=intel" : NULL,
        "-mnaked-reg", NULL};
    const char *cc[] = {"cc",
                        "-c",
                        "-pipe",
                        "-x",
                        "assembler-with-cpp",
                        "-include",
                        names[MACROS],
                        "-I",
                        folder,
                        "-o",
                        names[OBJECT],
                        names[SOURCE],
                        intel ? "-Wa,-msyntax=intel,-mnaked-reg" : NULL,
                        NULL};
    const char *const *argv = is_nasm_source(path)                            ? nasm
                              : ends_with(path, ".S") || strstr(text, "SYM_") ? cc
                                                                              : gas;
    if (!program_find(argv[0], found))
        return FAIL(error, STATUS_USAGE,
                    "assembling it needs %s, which is not on PATH; install it, or assemble "
                    "elsewhere and give the .o file",
                    argv[0]);
    int status = program_run(argv, output, sizeof(output), error);
    return status == STATUS_FAILED ? quote_errors(output, names[SOURCE], path, error) : status;
}

static int assemble(const char *path, struct bytes *source, struct bytes *object,
                    struct error *error)
{
    int fds[FILES] = {-1, -1, -1}, status = STATUS_OK;
    char names[FILES][64];
    text_decode(source);
    drop_annotations((char *)source->data);
    const void *contents[FILES] = {source->data, kernel_macros, NULL};
    size_t sizes[FILES] = {source->size, (size_t)(kernel_macros_end - kernel_macros), 0};
    for (size_t i = 0; i < FILES && !status; i++) {
        status = memory_file(contents[i], sizes[i], &fds[i], error);
        snprintf(names[i], sizeof(names[i]), "/proc/%d/fd/%d", getpid(), fds[i]);
    }
    if (!status)
        status = run_assembler(path, (const char *)source->data, names, error);
    if (!status && file_read(names[OBJECT], SEQUENCE_FILE_LIMIT_MIB, object, error))
        status = FAIL(error, STATUS_USAGE,
                      "it assembles to nothing, or to more than the limit of %d MiB",
                      SEQUENCE_FILE_LIMIT_MIB);
    for (size_t i = 0; i < FILES; i++)
        close(fds[i]);
    return status;
}

int object_obtain(const char *path, struct bytes *object, struct error *error)
{
    struct bytes source;
    if (ends_with(path, ".o"))
        return file_read(path, SEQUENCE_FILE_LIMIT_MIB, object, error);
    TRY(file_read(path, SEQUENCE_FILE_LIMIT_MIB, &source, error));
    int status = assemble(path, &source, object, error);
    free(source.data);
    return status;
}
