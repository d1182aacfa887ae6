/* Runs objdump, and tidies what it says. */
#include "bench/tools/toolchain/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

enum { OUTPUT_LIMIT = 4 << 20 };

static void write_hex(FILE *out, const uint8_t *bytes, size_t from, size_t to)
{
    for (size_t at = from; at < to; at += 16) {
        size_t count = LEAST(to - at, 16);

        fprintf(out, "%4zx:", at);
        for (size_t i = 0; i < count; i++)
            fprintf(out, " %02x", bytes[at + i]);
        fputc('\n', out);
    }
}

/* objdump's lines are "address:\tbytes\tinstruction". A run of padding becomes one line. */
static size_t write_instructions(FILE *out, char *output)
{
    size_t padding = 0, count = 0;
    for (char *line; (line = strsep(&output, "\n"));) {
        char *address = strsep(&line, "\t"), *bytes = strsep(&line, "\t");
        bool pads = line && starts_with(line, "int3");
        if (!pads && padding > 1)
            fprintf(out, "%28s... %zu in all\n", "", padding);
        padding = pads ? padding + 1 : 0;
        if (line && padding < 2)
            fprintf(out, "%5s %-21s %s\n", text_trim(address), text_trim(bytes), text_trim(line));
        if (line && !pads)
            count++;
    }
    return count;
}

static bool disassemble(FILE *out, const uint8_t *bytes, size_t size, size_t *count)
{
    char path[PATH_MAX], *output = allocate(OUTPUT_LIMIT, 1);
    struct error ignored;
    int fd = -1;
    bool done =
        program_find("objdump", path) && memory_file(bytes, size, &fd, &ignored) == STATUS_OK;
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", getpid(), fd);
    done = done && program_run((const char *[]){"objdump", "-Dz", "-b", "binary", "-m",
                                                "i386:x86-64", "--insn-width=15", path, NULL},
                               output, OUTPUT_LIMIT, &ignored) == STATUS_OK;
    *count = done ? write_instructions(out, output) : 0;
    close(fd);
    free(output);
    return done;
}

size_t code_instructions(const struct code *code, size_t text_size)
{
    FILE *nowhere = allocated(fopencookie(NULL, "w", (cookie_io_functions_t){0}));
    size_t count;

    disassemble(nowhere, code->bytes, text_size, &count);
    fclose(nowhere);
    return count;
}

const char *code_listing(const struct code *code, size_t text_size)
{
    char *listing = NULL;
    size_t size, count;
    FILE *out = allocated(open_memstream(&listing, &size));
    if (!disassemble(out, code->bytes, text_size, &count)) {
        fputs("(install objdump, from binutils, to see instructions)\n", out);
        write_hex(out, code->bytes, 0, text_size);
    }
    if (text_size < code->size)
        fputs("data:\n", out);
    write_hex(out, code->bytes, text_size, code->size);
    fclose(out);
    const char *kept = intern("%s", (char *)allocated(listing));
    free(listing);
    return kept;
}
