/* FILE or FILE:SYMBOL is the user's own sequence. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host-vmm/mitigations/mitigation.h"
#include "host-vmm/toolchain/object.h"

static bool has_suffix(const char *path)
{
    return ends_with(path, ".S") || ends_with(path, ".s") || is_nasm_source(path) ||
           ends_with(path, ".o");
}

/* Returns the symbol, or NULL. A colon in the file's own name is no separator. */
static const char *split(const char *name, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", name);
    char *colon = has_suffix(path) ? NULL : strrchr(path, ':');
    if (!colon)
        return NULL;
    *colon = '\0';
    return colon + 1;
}

static bool matches(const char *name)
{
    char path[PATH_MAX];
    split(name, path);
    return has_suffix(path) || strchr(name, '/');
}

static int resolve(struct mitigation *mitigation, const struct setting *setting,
                   struct error *error)
{
    char path[PATH_MAX];
    const char *symbol = split(mitigation->name, path);
    struct bytes object = {0};
    struct linked linked;
    (void)setting;
    if (!has_suffix(path))
        return FAIL(error, STATUS_USAGE,
                    "cannot use %s: a sequence's file must end in .S, .s, .asm or .o",
                    mitigation->name);
    int status = object_obtain(path, &object, error);
    if (!status)
        status = object_link(&object, symbol, &linked, error);
    free(object.data);
    if (status)
        return FAIL(error, status, "cannot use %s: %s", mitigation->name, error->text);
    mitigation->from_file = true;
    mitigation->text_size = linked.text_size;
    mitigation->action.code = linked.code;
    mitigation->owned = (void *)linked.code.bytes;
    return STATUS_OK;
}

MITIGATION_TYPE(.name = "FILE[:SYMBOL]", .summary = "your own sequence: .S, .s, .asm or .o",
                .matches = matches, .resolve = resolve);
