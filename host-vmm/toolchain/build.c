/* Tries each way in which a file may be meant, and lets the assembler decide. */
#include <stdlib.h>
#include <string.h>

#include "host-vmm/base/decode.h"
#include "host-vmm/toolchain/source.h"

#define FEATURES_MARK "exitbench-features "

enum syntax { ATT, INTEL, NASM };

static const char *const syntax_names[] = {"att", "intel", "nasm"};

struct build {
    const struct sequence_file *file;
    struct linked *linked;
    /* Of the attempt that came nearest: */
    size_t complaints;
    struct error failure;
};

/* Our ALTERNATIVE prints its features. Those that have been decided are numbers by then. */
static int explain_refusal(const struct sequence_file *file, const char *said, size_t *complaints,
                           struct error *error)
{
    struct texts features = {0};
    char text[sizeof(error->text) - 100] = "";

    *complaints = 0;
    for (const char *line = said; *(line += strspn(line, "\n")); line += strcspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        if (!starts_with(line, FEATURES_MARK)) {
            APPEND(text, "\n", "%.*s", (int)length, line);
            *complaints += 1;
            continue;
        }
        for (const char *at = line + strlen(FEATURES_MARK); at < line + length;
             at += MOST(name_length(at), 1))
            if (name_length(at) && !strchr("0123456789", *at))
                texts_add_once(&features, intern("%.*s", (int)name_length(at), at));
    }
    if (features.count)
        *complaints = 0;
    TRY(refuse_undecided(file, &features, error));
    return FAIL(error, STATUS_USAGE, "it does not assemble:\n%s",
                or_else(text, "the assembler gave no reason"));
}

static int assemble(struct build *build, const char *text, enum syntax syntax, size_t *complaints,
                    struct error *error)
{
    const struct sequence_file *file = build->file;
    struct tool_run run = tool_begin(syntax == NASM ? "nasm" : "as", file->path);

    PUSH(run.words, syntax == NASM ? "-felf64" : "--64");
    if (syntax == INTEL) {
        PUSH(run.words, "-msyntax=intel");
        PUSH(run.words, "-mnaked-reg");
    }
    if (find_name(text, "exitbench_per_cpu"))
        text = intern("%s\n.lcomm exitbench_per_cpu, 8\n", text);
    int status = decide_conditionals(file, text, syntax == NASM ? '%' : '.', &run.words, error);
    if (!status)
        status = tool_run(&run, text, error);
    free(run.words.items);
    if (status == STATUS_FAILED)
        return explain_refusal(file, run.said, complaints, error);
    if (!status)
        status = object_link(&run.made, file->symbol, build->linked, error);
    free(run.made.data);
    build->linked->syntax =
        syntax == ATT && strstr(text, ".intel_syntax") ? "intel" : syntax_names[syntax];
    return status;
}

static int attempt(struct build *build, const char *text, enum syntax syntax, bool preprocessed)
{
    SCOPED_MEMORY struct bytes made = {0};
    struct error error;
    size_t complaints = 1;
    int status = preprocessed ? preprocess(build->file, text, &made, &error) : STATUS_OK;

    if (!preprocessed)
        made.data = duplicate(text, strlen(text));
    if (!status) {
        drop_annotations((char *)made.data);
        status = assemble(build, (char *)made.data, syntax, &complaints, &error);
    }
    if (status && complaints < build->complaints) {
        build->complaints = complaints;
        build->failure = error;
    }
    return status;
}

static int build_source(struct build *build, struct bytes *source, struct error *error)
{
    const struct sequence_file *file = build->file;
    int status = STATUS_USAGE;

    text_decode(source);
    text_tidy(source);
    char *text = (char *)source->data;
    TRY(patch_apply(text, error));
    drop_includes(text);
    bool is_plain = ends_with(file->path, ".s") && !has_directives(text) && !file->defines.count;
    if (is_nasm_path(file->path))
        status = attempt(build, text, NASM, false);
    for (enum syntax syntax = ATT; syntax < NASM && !is_nasm_path(file->path); syntax++) {
        if (status == STATUS_USAGE && is_plain)
            status = attempt(build, text, syntax, false);
        if (status == STATUS_USAGE)
            status = attempt(build, text, syntax, true);
    }
    *error = build->failure;
    return status;
}

static int build_once(const struct sequence_file *file, struct linked *linked, struct error *error)
{
    struct build build = {.file = file, .linked = linked, .complaints = SIZE_MAX};
    bool is_object = ends_with(file->path, ".o");
    struct bytes bytes;

    if (is_object && file->defines.count)
        return FAIL(error, STATUS_USAGE,
                    "an object file has no macros left to set; give its source");
    if (file->text)
        bytes = (struct bytes){duplicate(file->text, strlen(file->text)), strlen(file->text)};
    else
        TRY(regular_file_read(file->path, SEQUENCE_FILE_LIMIT_MIB, &bytes, error));
    int status = is_object ? object_link(&bytes, file->symbol, linked, error)
                           : build_source(&build, &bytes, error);
    free(bytes.data);
    return status;
}

static bool builds_the_same(const struct sequence_file *file, const struct code *code)
{
    struct linked other = {0};

    if (build_once(file, &other, &(struct error){0}))
        return false;
    bool is_same =
        other.code.size == code->size && memcmp(other.code.bytes, code->bytes, code->size) == 0;
    free((void *)other.code.bytes);
    return is_same;
}

/* A setting is unused if no other value, and not even its absence, changes a byte. */
static bool is_unused(const struct sequence_file *file, size_t index, const struct code *code)
{
    static const char *const values[] = {"1", "0", "100"};
    struct sequence_file other = *file;
    SCOPED_MEMORY struct define *defines =
        duplicate(file->defines.items, file->defines.count * sizeof(*defines));

    other.defines.items = defines;
    for (size_t i = 0; i < COUNT(values); i++) {
        defines[index].value = values[i];
        if (!same_text(values[i], file->defines.items[index].value) &&
            !builds_the_same(&other, code))
            return false;
    }
    defines[index] = defines[--other.defines.count];
    return builds_the_same(&other, code);
}

int sequence_build(const struct sequence_file *file, struct linked *linked, struct error *error)
{
    TRY(build_once(file, linked, error));
    EACH(define, file->defines) {
        if (!is_unused(file, define_at, &linked->code))
            continue;
        free((void *)linked->code.bytes);
        return FAIL(
            error, STATUS_USAGE,
            "its code never mentions %s in a way that changes a byte; check the spelling of @%s=%s",
            define.name, define.name, define.value);
    }
    return STATUS_OK;
}
