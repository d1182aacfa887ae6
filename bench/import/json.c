/* Finds the JSON documents in a text. Tools print notices around them, and users append runs. */
#include <string.h>

#include "bench/import/readers.h"

const char *json_start(const char *text)
{
    for (const char *line = text; *line; line += strcspn(line, "\n")) {
        line += strspn(line, " \t\n>[,");
        const char *next = *line == '{' ? line + 1 + strspn(line + 1, " \t\n>") : "x";
        if (*next == '"' || !*next)
            return line;
    }
    return NULL;
}

static size_t line_of(const char *text, const char *at)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

/* Finds the end of the document, and blanks the mail quoting that starts any of its lines. */
static int delimit(const char *text, char *start, size_t *length, struct error *error)
{
    size_t depth = 0;
    bool in_string = false, at_margin = false;
    char *c = start;
    for (; *c && (depth || c == start); c++) {
        at_margin = *c == '\n' || (at_margin && strchr("> \t", *c));
        if (at_margin && *c == '>')
            *c = ' ';
        else if (in_string && *c == '\\' && c[1])
            c++;
        else if (*c == '"')
            in_string = !in_string;
        else if (!in_string && (*c == '}' || *c == ']'))
            depth--;
        else if (!in_string && (*c == '{' || *c == '[') && ++depth > NESTING_LIMIT)
            return FAIL(error, STATUS_USAGE,
                        "line %zu: the JSON nests deeper than the limit of %d levels; check that "
                        "it is the right file",
                        line_of(text, c), NESTING_LIMIT);
    }
    *length = (size_t)(c - start);
    return STATUS_OK;
}

int json_documents(char *text, json_t *documents, struct error *error)
{
    size_t length = 0;
    for (char *start = text; (start = (char *)json_start(start)); start += length) {
        json_error_t problem;
        TRY(delimit(text, start, &length, error));
        json_t *document = json_loadb(start, length, 0, &problem);
        size_t line = document ? 0 : line_of(text, start) + (size_t)problem.line - 1;
        if (!document && json_error_code(&problem) == json_error_premature_end_of_input)
            return FAIL(error, STATUS_USAGE,
                        "line %zu: the JSON is cut short; copy the whole file again", line);
        if (!document)
            return FAIL(error, STATUS_USAGE,
                        "line %zu, column %d: the JSON is damaged or cut short (%s); copy the file "
                        "again as it was written",
                        line, problem.column, problem.text);
        json_array_append_new(documents, document);
    }
    return STATUS_OK;
}
