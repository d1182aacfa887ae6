/* FILE[:SYMBOL][@NAME=VALUE]... and asm:TEXT are the user's own sequences. */
#include "host-vmm/mitigations/mitigation.h"
#include "bench/assemble/listing.h"
#include "bench/assemble/source.h"

static const char *in_one_spelling(const char *value)
{
    const char *word = textf(" %s ", value);
    uint64_t number;

    if (strcasestr(" y yes on true ", word))
        return "1";
    bool is_zero = parse_unsigned(value, &number) && !number;
    return is_zero || strcasestr(" n no off false ", word) ? OFF : value;
}

/* An @ or a colon in the file's own name is no separator. */
static struct sequence_file split(const char *name)
{
    struct sequence_file file = {.path = name};

    if (starts_with(name, ASSEMBLY_PREFIX))
        return (struct sequence_file){.path = "asm.s",
                                      .text = textf("%s\nret\n", name + strlen(ASSEMBLY_PREFIX))};
    for (const char *at = name; !is_sequence_path(file.path) && (at = strchr(at + 1, '@'));) {
        const char *head = textf("%.*s", (int)(at - name), name), *colon = strrchr(head, ':');
        if (is_sequence_path(head) ||
            (colon && is_sequence_path(textf("%.*s", (int)(colon - head), head)))) {
            file.path = head;
            break;
        }
    }
    for (const char *at = name + strlen(file.path); *at; at += 1 + strcspn(at + 1, "@")) {
        size_t length = strcspn(at + 1, "=@");
        const char *value = at + 1 + length + (at[1 + length] == '=');
        PUSH(file.defines,
             ((struct property){textf("%.*s", (int)length, at + 1),
                                in_one_spelling(textf("%.*s", (int)strcspn(value, "@"), value))}));
    }
    const char *colon = is_sequence_path(file.path) ? NULL : strrchr(file.path, ':');
    if (colon) {
        file.symbol = colon + 1;
        file.path = textf("%.*s", (int)(colon - file.path), file.path);
    }
    return file;
}

bool names_a_source(const char *name)
{
    struct sequence_file file = name[0] ? split(name) : (struct sequence_file){.path = ""};

    return file.text || is_sequence_path(file.path);
}

static bool matches(const char *name)
{
    return names_a_source(name) || strchr(name, '/');
}

static int check_name(const struct sequence_file *file)
{
    SCOPED(index) seen = {0};

    if (!is_sequence_path(file->path))
        return REFUSE("a sequence's file must end in .S, .s, .asm or .o");
    EACH(define, file->defines) {
        if (!define.name[0] || define.name[name_length(define.name)] || !define.value[0] ||
            strchr(define.value, '\n'))
            return REFUSE("write each definition as @NAME=VALUE, as in %s@X86_FEATURE_BHI_CTRL=1",
                          file->path);
        if (strstr(define.value, ".."))
            return REFUSE("write a range as FIRST..LAST or FIRST..LAST..STEP in whole numbers, "
                          "with the lower one first");
        if (index_repeats(&seen, define.name))
            return REFUSE("%s is set twice; give each variant as a mitigation of its own",
                          define.name);
    }
    return STATUS_OK;
}

static int resolve(struct mitigation *mitigation, const struct environment *env)
{
    struct linked linked;

    (void)env;
    struct sequence_file file = split(mitigation->name);
    mitigation->defines = file.defines;
    int status = check_name(&file);
    if (!status)
        status = sequence_build(&file, &linked);
    if (status)
        return FAIL(status, "cannot use %s: %s", mitigation->name, error_text());
    mitigation->is_users_own = true;
    mitigation->syntax = linked.syntax;
    mitigation->text_size = linked.text_size;
    mitigation->instructions = code_instructions(&linked.code, linked.text_size);
    mitigation->action.code = linked.code;
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "FILE[:SYMBOL]",
                .summary = "your own .S, .s, .asm or .o; add @NAME=VALUE to set a macro",
                .matches = matches, .resolve = resolve);
