/* Reads a unified diff, whole or in part, as its new side. */
#include <stdlib.h>
#include <string.h>

#include "bench/tools/toolchain/source.h"

#define FUNCTION_END "SYM_FUNC_END("

struct walk {
    bool is_assembly; /* the file that the hunks are of */
    bool in_hunk, in_function;
    size_t hunks, starts, ends;
    size_t margin, depth;    /* of the quoting before each line's mark */
    long lines_due;          /* on the hunk's new side, by its header */
    bool follows_hunk_line;  /* with no empty line between */
    bool starts_in_function; /* by what the first hunk's header names */
    size_t number;           /* of the line */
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

static size_t depth_of(const char *line)
{
    size_t depth = 0;

    for (size_t i = quoting(line); i-- > 0;)
        depth += line[i] == '>';
    return depth;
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

static bool names_assembly(const char *line)
{
    SCOPED_MEMORY char *copy = duplicate(line, strcspn(line, "\t\n"));
    const char *name = text_trim(copy);

    return is_sequence_path(name) || ends_with(name, ".inc") ||
           !strchr(or_else(strrchr(name, '/'), name), '.');
}

static int close_hunk(struct walk *walk, struct error *error)
{
    walk->in_hunk = false;
    if (!walk->hunks || walk->lines_due <= 0)
        return STATUS_OK;
    return FAIL(
        error, STATUS_USAGE,
        "line %zu: the hunk ends %ld lines short of the count in its header, so the patch is "
        "cut or wrapped there and may hold only a part of its function; paste it as git "
        "diff wrote it",
        walk->number, walk->lines_due);
}

static int open_hunk(struct walk *walk, const char *line, struct error *error)
{
    const char *header = intern("%.*s", (int)strcspn(line, "\n"), line) + quoting(line);
    const char *range = or_else(strchr(header, '+'), "+"),
               *count = range + 1 + strspn(range + 1, "0123456789");

    if (walk->hunks && (walk->in_function || !walk->starts))
        return FAIL(error, STATUS_USAGE,
                    "it is a patch that leaves out lines between two hunks of one function; "
                    "paste the whole function, or use git diff --function-context");
    TRY(close_hunk(walk, error));
    walk->starts_in_function |= !walk->hunks++ && line_has(header, "_START");
    walk->in_hunk = true;
    walk->margin = quoting(line);
    walk->depth = depth_of(line);
    walk->lines_due = *count == ',' ? strtol(count + 1, NULL, 10) : 1;
    return STATUS_OK;
}

/* A line at another depth of quoting is a reply. Any other line must be the hunk's. */
static int take_hunk_line(struct walk *walk, char *line, struct error *error)
{
    size_t length = strcspn(line, "\n"), margin = LEAST(walk->margin, length);
    bool is_empty = strspn(line, "> \t") >= length, is_own = depth_of(line) == walk->depth;
    bool is_complete = walk->hunks && walk->lines_due <= 0, follows = walk->follows_hunk_line;
    const char *rest = line + margin;
    bool is_new = is_own && strchr("+ \t\n", *rest);

    walk->follows_hunk_line = is_own && !is_empty;
    if (follows && !is_empty &&
        (is_complete ? is_new
                     : !is_own && !depth_of(line) && depth_of(next_line(line)) == walk->depth))
        return FAIL(error, STATUS_USAGE,
                    "line %zu is not among those that the hunk's header counts, so the patch is "
                    "wrapped or edited there; paste it as git diff wrote it",
                    walk->number);
    if (is_new && !is_complete) {
        follow_functions(walk, rest);
        walk->lines_due--;
        memset(line, ' ', margin + (*rest == '+'));
        return STATUS_OK;
    }
    if (is_own && (starts_with(rest, "-- \n") || !strchr("-\\", *rest)))
        TRY(close_hunk(walk, error));
    blank(line);
    return STATUS_OK;
}

static int take_line(struct walk *walk, char *line, struct error *error)
{
    const char *rest = line + quoting(line);

    walk->number++;
    if (starts_with(rest, "+++ ") || starts_with(rest, "diff ")) {
        walk->is_assembly = names_assembly(rest);
        TRY(close_hunk(walk, error));
    } else if (starts_with(rest, "@@ -") && walk->is_assembly) {
        TRY(open_hunk(walk, line, error));
    } else if (walk->in_hunk) {
        return take_hunk_line(walk, line, error);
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
    bool is_patch = has_hunks(text);
    struct walk walk = {.is_assembly = true, .in_hunk = !is_patch};

    const char *end = strstr(text, FUNCTION_END), *name = end ? end + strlen(FUNCTION_END) : "";
    bool lacks_start = end && !strstr(text, "_START") &&
                       strstr(text, intern("%.*s", (int)name_length(name), name)) >= end;

    if (walk.in_hunk && !has_marks(text) && !lacks_start) {
        for (char *line = text; *line; line = next_line(line))
            memset(line, ' ', quoting(line));
        return STATUS_OK;
    }
    walk.margin = walk.in_hunk ? quoting(text) : 0;
    walk.depth = walk.in_hunk ? depth_of(text) : 0;
    for (char *line = text; *line; line = next_line(line))
        TRY(take_line(&walk, line, error));
    if (walk.in_function || lacks_start || ((walk.ends || walk.starts_in_function) && !walk.starts))
        return FAIL(error, STATUS_USAGE,
                    "it holds only a part of its function; paste the whole "
                    "function, or use git diff --function-context");
    if (!walk.hunks && is_patch)
        return FAIL(error, STATUS_USAGE,
                    "it is a patch that changes no file of assembly; paste the function or the "
                    "macro into a .S file");
    drop_comment_tail(text);
    return close_hunk(&walk, error);
}
