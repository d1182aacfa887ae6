/* Finds names in assembly source, and blanks what emits no code. */
#include <regex.h>

#include "bench/assemble/source.h"

size_t name_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* What follows the directive's name if the line is that directive, or NULL. */
static const char *after_directive(const char *line, const char *name)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    if (!starts_with(line, name) || name_length(line) != strlen(name))
        return NULL;
    return line + strlen(name) + strspn(line + strlen(name), " \t");
}

/* The first line that matches an extended regular expression, or NULL. */
static const char *find_line(const char *text, const char *pattern)
{
    regex_t compiled;
    regmatch_t match;

    regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_ICASE);
    bool is_found = regexec(&compiled, text, 1, &match, 0) == 0;

    regfree(&compiled);
    return is_found ? text + match.rm_so : NULL;
}

int refuse_patch(const char *text)
{
    SCOPED_POINTER(char) code = text_copy(text);
    size_t number = 1;

    /* A comment may hold a list or a quotation, and a continued line may start with a sign. */
    for (char *at = code, *end; (at = strstr(at, "/*")) && (end = strstr(at, "*/"));)
        for (; at < end; at++)
            *at = *at == '\n' ? '\n' : ' ';
    for (char *at = code; (at = strstr(at, "\\\n")) && at[2]; at += 2)
        at[2] = at[2] == '\n' ? '\n' : ' ';
    const char *line = find_line(code, "^([-+>]|@@ |diff |Content-Transfer-Encoding:)|^[ \t]+>");

    if (!line)
        return STATUS_OK;
    for (const char *at = code; at < line; at++)
        number += *at == '\n';
    return REFUSE("line %zu is part of a patch or of a quoted mail; apply the patch with `git am` "
                  "or `patch -p1`, and give the function as it then stands in the tree",
                  number);
}

void find_constant_comparisons(const struct recipe *recipe, struct texts *names)
{
    /* A backslash or a percent sign would mark a macro's parameter. */
    const char *pattern = "^[ \t]*(\\.if(n?c|eqs|nes)|%(el)?ifn?(idni?|num|id|str))[ \t][^\\%\n]*$";

    for (const char *line = recipe->text;
         names->count < MOST_NAMED && (line = find_line(line, pattern));) {
        const char *end = strchrnul(line, '\n'), *first = NULL;
        bool is_set = false;

        line += strcspn(line, ".%") + 1;
        for (line += name_length(line); line < end; line += MOST(name_length(line), 1)) {
            const char *name = textf("%.*s", (int)name_length(line), line);

            first = or_else(first, or_else(name, NULL));
            is_set |=
                name[0] && (property_find(&recipe->file->defines, name) ||
                            find_line(recipe->text, textf("(define|assign)[ \t]+%s\\b", name)));
        }
        if (first && !is_set)
            texts_add_once(names, first);
    }
}

void drop_includes(char *text)
{
    static const char *const folders[] = {"<linux/", "<asm/",    "<asm-generic/", "<generated/",
                                          "<xen/",   "<public/", "<machine/"};

    for (char *line = text; *(line += strspn(line, "\n")); line += strcspn(line, "\n")) {
        const char *header = after_directive(line, "include");
        for (size_t i = 0; header && i < COUNT(folders); i++) {
            const char *end = header + strcspn(header, ">\n");
            if (starts_with(header, folders[i]))
                memset(line, ' ', (size_t)((*end == '>' ? end + 1 : end) - line));
        }
    }
}

/* In a .s file # also starts a comment, which may begin with "if" but hardly with "endif". */
bool has_directives(const char *text)
{
    for (const char *line = text; *(line += strspn(line, " \t\n")); line += strcspn(line, "\n"))
        if (after_directive(line, "endif") || starts_with(line, "#define ") ||
            starts_with(line, "#include "))
            return true;
    return false;
}

/* New annotations appear with every kernel, so they go by their prefix. */
static bool is_annotation(const char *statement)
{
    static const char *const prefixes[] = {"ANNOTATE",      "UNWIND_HINT",
                                           "EXPORT_SYMBOL", "STACK_FRAME_NON_STANDARD",
                                           "_ASM_NOKPROBE", "VALIDATE_UNRET"};

    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (starts_with(statement, prefixes[i]))
            return true;
    return false;
}

/* A statement may stand in quotes, as the variant of an alternative. */
void drop_annotations(char *text)
{
    while (*(text += strspn(text, " \t\n;:\""))) {
        bool drop = is_annotation(text);
        size_t length = strcspn(text, drop ? "\n;\"" : "\n;:\"");
        if (drop && memchr(text, '(', length) && !memchr(text, ')', length))
            length = strcspn(text, "\n;");
        for (size_t i = 0;
             drop && i < length && !starts_with(text + i, "/*") && !starts_with(text + i, "*/");
             i++)
            text[i] = ' ';
        text += length;
    }
}

bool is_nasm_path(const char *path)
{
    return ends_with(path, ".asm") || ends_with(path, ".ASM");
}

bool is_sequence_path(const char *path)
{
    return ends_with(path, ".S") || ends_with(path, ".s") || is_nasm_path(path) ||
           ends_with(path, ".o");
}

int refuse_undecided(const struct sequence_file *file, const struct texts *names)
{
    if (!names->count)
        return STATUS_OK;
    return REFUSE("its code depends on %s, which nothing sets; say which variant you mean with 1 "
                  "or 0 for each, by adding this to %s: @%s=1",
                  texts_join(names, ", "), file->path, texts_join(names, "=1@"));
}
