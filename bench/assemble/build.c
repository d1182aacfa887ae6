/* Tries each way in which a file may be meant, and lets the tools decide. */
#include "bench/assemble/listing.h"
#include "bench/assemble/source.h"
#include "lib/base/decode.h"

#define FEATURES_MARK "exitbench-features "

static const char *const syntax_names[] = {"att", "intel", "nasm"};

/* Our ALTERNATIVE prints its features. Those that have been decided are numbers by then. */
static int explain_refusal(const struct sequence_file *file, const char *said, size_t *complaints)
{
    SCOPED(texts) features = {0};
    char text[ERROR_SIZE - 300] = "";

    *complaints = 0;
    for (const char *line = said; *(line += strspn(line, "\n")); line += strcspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        if (!starts_with(line, FEATURES_MARK)) {
            APPEND(text, "\n", "%.*s", (int)length, line);
            *complaints += 1;
            continue;
        }
        for (const char *at = line + strlen(FEATURES_MARK); at < line + length;
             at += MOST(name_length(at), 1)) {
            const char *name = textf("%.*s", (int)name_length(at), at);
            if (!strchr("0123456789", *name) && !property_find(&file->defines, name))
                texts_add_once(&features, name);
        }
    }
    if (features.count)
        *complaints = 0;
    TRY(refuse_undecided(file, &features));
    return REFUSE(
        "it does not assemble:\n%s\nA name that is not defined can be set with %s@NAME=VALUE", text,
        file->path);
}

/* The text for the assembler. made is the preprocessor's output, if it ran. */
static const char *final_text(const struct recipe *recipe, const struct bytes *made)
{
    const char *source = made->data ? (char *)made->data : recipe->text, *data = "";
    SCOPED_POINTER(char) text = text_copy(source);

    drop_annotations(text);
    EACH(name, recipe->variables) {
        data = textf(recipe->syntax == NASM ? "%ssection .rodata\n%s: dq %s\n"
                                            : "%s.section .rodata\n%s: .quad %s\n",
                     data, name, property_find(&recipe->file->defines, name));
    }
    return textf("%s\n%s%s", text, data,
                 strstr(text, "exitbench_per_cpu") ? ".lcomm exitbench_per_cpu, 8\n" : "");
}

/* The bits that the code reads of data with that name, or 0 if it asks the linker for none. */
static unsigned variable_width(struct recipe recipe, const char *name)
{
    SCOPED(tool_run) source = {0}, object = {0};
    struct linked linked = {0};

    recipe.symbols = (struct texts){&name, 1};
    if (recipe.is_preprocessed && QUIETLY(preprocess(&recipe, &(struct texts){0}, "-w", &source)))
        return 0;
    object = assembler_begin(&recipe, &recipe.symbols);
    const char *start = recipe.syntax == NASM ? textf("default rel\nextern %s\n", name) : "";

    if (!QUIETLY(tool_run(&object, textf("%s%s", start, final_text(&recipe, &source.made)))))
        QUIETLY(object_link(&object.made, NULL, &linked));
    return same_text(linked.missing_variable, name) ? narrowest_access(&object.made, name) : 0;
}

/* A name can be left to the assembler if the preprocessor does not need its value. */
static bool can_be_symbol(struct recipe recipe, const struct property *define)
{
    SCOPED(tool_run) run = {0};
    const char *name = define->name;
    uint64_t number;

    recipe.symbols = (struct texts){&name, 1};
    return parse_unsigned(define->value, &number) &&
           (!recipe.is_preprocessed ||
            !QUIETLY(preprocess(&recipe, &(struct texts){0}, "-Werror=undef", &run)));
}

static int follow(const struct recipe *recipe, struct linked *linked, size_t *complaints)
{
    SCOPED(tool_run) source = {0}, object = {0};
    int status = recipe->is_preprocessed ? preprocess_checked(recipe, &source) : STATUS_OK;
    const char *text = final_text(recipe, &source.made);

    *complaints = 1;
    if (!status)
        status = assemble_checked(recipe, text, &object);
    if (status == STATUS_FINDING)
        return explain_refusal(recipe->file, or_else(object.said, or_else(source.said, "")),
                               complaints);
    TRY(status);
    bool is_cut = strstr(object.said, "shortened") || strstr(object.said, "truncated") ||
                  strstr(object.said, "exceeds bounds");
    if (is_cut && recipe->file->defines.count)
        return REFUSE("a setting is too wide for its operand; give a smaller one:\n%s",
                      object.said);
    /* as takes a name that nothing defines to differ from every number, and says nothing. */
    SCOPED(texts) compared = {0};
    object_find_unused_names(&object.made, &compared);
    find_constant_comparisons(recipe, &compared);
    TRY(refuse_undecided(recipe->file, &compared));
    TRY(object_link(&object.made, recipe->file->symbol, linked));
    linked->syntax = strcasestr(text, ".intel_syntax") ? "intel" : syntax_names[recipe->syntax];
    return STATUS_OK;
}

/* Keeps the error of the attempt that came nearest. */
static int attempt(struct recipe *recipe, struct linked *linked, size_t *fewest)
{
    size_t complaints, ignored;

    recipe->variables.count = recipe->symbols.count = 0;
    EACH(define, recipe->file->defines) {
        unsigned bits = variable_width(*recipe, define.name);
        uint64_t value;

        if (bits && bits < 64 && parse_unsigned(define.value, &value) && value >> bits)
            return FAILED("@%s=%s is too wide for the code that reads it; the most is %llu",
                          define.name, define.value, (1ULL << bits) - 1);
        if (bits)
            PUSH(recipe->variables, define.name);
    }
    const char *nearest = error_text();
    int status = follow(recipe, linked, &complaints);
    if (status == STATUS_USAGE && complaints >= *fewest)
        error_set("%s", nearest);
    else
        *fewest = complaints;
    EACH(define, recipe->file->defines) {
        if (status == STATUS_USAGE && can_be_symbol(*recipe, &define))
            PUSH(recipe->symbols, define.name);
    }
    if (!recipe->symbols.count)
        return status;
    return QUIETLY(follow(recipe, linked, &ignored)) ? status : STATUS_OK;
}

static int find_recipe(struct recipe *recipe, struct linked *linked)
{
    const struct sequence_file *file = recipe->file;
    bool is_nasm = is_nasm_path(file->path);
    bool is_plain =
        ends_with(file->path, ".s") && !has_directives(recipe->text) && !file->defines.count;
    size_t fewest = SIZE_MAX;

    for (recipe->syntax = is_nasm ? NASM : ATT; recipe->syntax <= (is_nasm ? NASM : INTEL);
         recipe->syntax++) {
        for (int preprocessed = !is_plain && !is_nasm; preprocessed <= !is_nasm; preprocessed++) {
            recipe->is_preprocessed = preprocessed;
            int status = attempt(recipe, linked, &fewest);
            if (status != STATUS_USAGE)
                return status == STATUS_FAILED ? STATUS_USAGE : status;
        }
    }
    return STATUS_USAGE;
}

/* A setting is unused if no other value changes a byte. */
static bool is_unused(struct recipe recipe, size_t index, const struct code *code)
{
    static const char *const values[] = {"1", "0", "100"};
    const struct sequence_file *file = recipe.file;
    struct sequence_file other = *file;
    SCOPED_POINTER(struct property) defines =
        duplicate(file->defines.items, file->defines.count * sizeof(*defines));
    bool is_same = true;

    other.defines.items = defines;
    recipe.file = &other;
    for (size_t i = 0; i < COUNT(values) && is_same; i++) {
        struct linked linked = {0};
        defines[index].value = values[i];
        if (same_text(values[i], file->defines.items[index].value))
            continue;
        is_same = !QUIETLY(follow(&recipe, &linked, &(size_t){0})) && linked.code.bytes &&
                  linked.code.size == code->size &&
                  memcmp(linked.code.bytes, code->bytes, code->size) == 0;
    }
    return is_same;
}

int sequence_build(const struct sequence_file *file, struct linked *linked)
{
    bool is_object = ends_with(file->path, ".o");
    SCOPED(bytes) bytes = {0};

    if (is_object && file->defines.count)
        return REFUSE("an object file has no macros left to set; give its source");
    if (file->text)
        bytes = (struct bytes){(uint8_t *)text_copy(file->text), strlen(file->text)};
    else
        TRY(regular_file_read(file->path, SEQUENCE_FILE_LIMIT_MIB, &bytes));
    if (is_object)
        return object_link(&bytes, file->symbol, linked);
    text_decode(&bytes);
    text_tidy(&bytes);
    TRY(refuse_patch((char *)bytes.data));
    drop_includes((char *)bytes.data);
    struct recipe recipe = {.file = file, .text = (char *)bytes.data};
    TRY(find_recipe(&recipe, linked));
    EACH_AT(define_at, define, file->defines) {
        if (is_unused(recipe, define_at, &linked->code))
            return REFUSE("its code never mentions %s in a way that changes a byte; check the "
                          "spelling of @%s=%s",
                          define.name, define.name, define.value);
    }
    return STATUS_OK;
}
