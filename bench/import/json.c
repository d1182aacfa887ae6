/* Finds the JSON documents in a text. Tools print notices around them, and users append runs. */
#include "bench/import/readers.h"

static size_t line_of(const char *text, const char *at)
{
    size_t line = 1;

    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

static bool nests_within(json_t *value, size_t levels)
{
    const char *key;
    json_t *inner;

    if (!levels)
        return !json_is_object(value) && !json_is_array(value);
    json_object_foreach(value, key, inner) {
        if (!nests_within(inner, levels - 1))
            return false;
    }
    FOR_EACH(item, value) {
        if (!nests_within(item, levels - 1))
            return false;
    }
    return true;
}

static int explain(const json_error_t *problem, size_t line, bool too_deep)
{
    if (too_deep || json_error_code(problem) == json_error_stack_overflow)
        return REFUSE("line %zu: the JSON nests deeper than the limit of %d levels; check that it "
                      "is the right file",
                      line, NESTING_LIMIT);
    if (json_error_code(problem) == json_error_premature_end_of_input)
        return REFUSE("line %zu: the JSON is cut short; copy the whole file again", line);
    return REFUSE("line %zu, column %d: the JSON is damaged or cut short (%s); copy the file again "
                  "as it was written",
                  line, problem->column, problem->text);
}

static bool opens_document(const char *at)
{
    const char *next = *at == '{' ? at + 1 + strspn(at + 1, " \t\r\n>") : "x";

    return *next == '"' || !*next;
}

/* A notice may stand between documents, but no part of one, and no other tool's result. */
static const char *trouble_with(const char *start, size_t length)
{
    SCOPED_POINTER(char) line = duplicate(start, length);

    if (strstr(line, "\":") &&
        (line[0] == '"' || strchr(",{}[]", text_trim(line)[strlen(text_trim(line)) - 1])))
        return "a part of a JSON document stands outside any, so its start is cut or damaged; "
               "check that it is the right file, whole";
    if (is_serial_log(line) || is_vmexit_line(line))
        return "it holds both JSON and another kind of result; put each in a file of its own";
    return NULL;
}

int json_documents(const char *text, json_t *documents)
{
    const char *end = text + strlen(text), *stray = NULL, *trouble = NULL;

    for (const char *at = text; *(at += strspn(at, " \t\r\n[],"));) {
        json_error_t problem;
        if (!opens_document(at)) {
            size_t length = strcspn(at, "\r\n");
            if (!trouble) {
                trouble = trouble_with(at, length);
                stray = at;
            }
            at += length;
            continue;
        }
        json_t *document = json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &problem);
        json_array_append_new(documents, document);
        if (!document || !nests_within(document, NESTING_LIMIT))
            return explain(&problem, line_of(text, at) + (size_t)MOST(problem.line, 1) - 1,
                           document != NULL);
        at += problem.position;
    }
    if (trouble && json_array_size(documents))
        return REFUSE("line %zu: %s", line_of(text, stray), trouble);
    return STATUS_OK;
}
