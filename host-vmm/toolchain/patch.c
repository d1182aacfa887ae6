/* Reads a unified diff, whole or in part, as its new side. */
#include <string.h>

#include "host-vmm/toolchain/source.h"

struct walk {
    bool is_assembly; /* the file that the hunks are of */
    bool in_hunk, in_function;
    size_t hunks, starts, ends;
    size_t margin; /* the quoting before each line's mark */
};

static char *next_line(char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static void blank(char *line)
{
    memset(line, ' ', strcspn(line, "\n"));
}

static bool line_has(const char *line, const char *text)
{
    return memmem(line, strcspn(line, "\n"), text, strlen(text)) != NULL;
}

/* The width of a line's mail quoting, with the space that follows it. */
static size_t quoting(const char *line)
{
    size_t width = 0;

    for (size_t i = 0; line[i] == '>' || (line[i] == ' ' && width && i == width); i++)
        if (line[i] == '>')
            width = i + 1;
    return width + (width && line[width] == ' ');
}

static bool has_hunks(char *text)
{
    for (char *line = text; *line; line = next_line(line))
        if (starts_with(line + quoting(line), "@@ -"))
            return true;
    return false;
}

/* Lines pasted without their hunk's header: some are added, and all have a mark or are context. */
static bool has_marks(char *text)
{
    bool adds = false;

    for (char *line = text; *line; line = next_line(line)) {
        char mark = line[quoting(line)];
        if (!strchr("+- \t\n", mark))
            return false;
        adds |= mark == '+';
    }
    return adds;
}

static void follow_functions(struct walk *walk, const char *line)
{
    if (line_has(line, "_START") || line_has(line, "ENTRY(") || line_has(line, "FUNC(")) {
        walk->in_function = true;
        walk->starts++;
    } else if (line_has(line, "END(")) {
        walk->in_function = false;
        walk->ends++;
    }
}

static int take_line(struct walk *walk, char *line, struct error *error)
{
    size_t margin = quoting(line);
    const char *rest = line + margin;

    if (starts_with(rest, "+++ ") || starts_with(rest, "diff ")) {
        walk->is_assembly = line_has(rest, ".S") || line_has(rest, ".s\n") ||
                            line_has(rest, ".asm") || !line_has(rest, ".");
        walk->in_hunk = false;
    } else if (starts_with(rest, "@@ -") && walk->is_assembly) {
        if (walk->hunks && (walk->in_function || !walk->starts))
            return FAIL(error, STATUS_USAGE,
                        "it is a patch that leaves out lines between two hunks of one function; "
                        "paste the whole function, or use git diff --function-context");
        walk->hunks++;
        walk->in_hunk = true;
        walk->margin = strspn(line, "> ") ? margin : 0;
    } else if (walk->in_hunk && (!walk->margin == !margin) && strchr("+ \t\n", *rest)) {
        follow_functions(walk, rest);
        memset(line, ' ', margin + (*rest == '+'));
        return STATUS_OK;
    } else if (starts_with(rest, "-- \n") || (!walk->margin && !strchr("-\\", *rest))) {
        walk->in_hunk =
            false; /* a signature or prose; a reply within a quoted hunk only interrupts it */
    }
    blank(line);
    return STATUS_OK;
}

/* A hunk's context may start inside a comment. */
static void drop_comment_tail(char *text)
{
    char *end = strstr(text, "*/"), *start = strstr(text, "/*");

    for (char *c = text; end && (!start || start > end) && c < end + 2; c++)
        if (*c != '\n')
            *c = ' ';
}

int patch_apply(char *text, struct error *error)
{
    struct walk walk = {.is_assembly = true, .in_hunk = !has_hunks(text)};

    if (walk.in_hunk && !has_marks(text)) {
        for (char *line = text; *line; line = next_line(line))
            memset(line, ' ', quoting(line));
        return STATUS_OK;
    }
    walk.margin = walk.in_hunk ? quoting(text) : 0;
    for (char *line = text; *line; line = next_line(line))
        TRY(take_line(&walk, line, error));
    if (walk.in_function || (walk.ends && !walk.starts))
        return FAIL(error, STATUS_USAGE,
                    "it is a patch that holds only a part of its function; paste the whole "
                    "function, or use git diff --function-context");
    drop_comment_tail(text);
    return STATUS_OK;
}
