/* Runs objdump, and tidies what it says. */
#include "bench/assemble/listing.h"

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

/* What objdump says of some bytes, which the caller releases; or NULL. */
static char *objdump(const void *bytes, size_t size, const char *const options[4])
{
    char *output = allocate(OUTPUT_LIMIT, 1);
    int fd = -1;
    int status = QUIETLY(memory_file(bytes, size, &fd));
    const char *path = textf("/proc/%d/fd/%d", getpid(), fd);
    const char *words[] = {"objdump", options[0], options[1], options[2], options[3], path, NULL};

    if (status || QUIETLY(program_run(words, output, OUTPUT_LIMIT))) {
        release(output);
        output = NULL;
    }
    close(fd);
    return output;
}

static bool disassemble(FILE *out, const uint8_t *bytes, size_t size, size_t *count)
{
    SCOPED_POINTER(char) output = objdump(
        bytes, size, (const char *[]){"-Dz", "-bbinary", "-mi386:x86-64", "--insn-width=15"});

    *count = output ? write_instructions(out, output) : 0;
    return output != NULL;
}

unsigned narrowest_access(const struct bytes *object, const char *variable)
{
    static const char *const sizes[] = {"BYTE PTR [rip", "WORD PTR [rip", "DWORD PTR [rip",
                                        "QWORD PTR [rip"};
    SCOPED_POINTER(char) output =
        objdump(object->data, object->size, (const char *[]){"-d", "-r", "-w", "-Mintel"});
    unsigned fewest = 64;

    for (char *rest = output, *line; (line = strsep(&rest, "\n"));) {
        unsigned bits = 64;

        /* The last size that fits is meant, since DWORD ends in WORD. */
        for (unsigned i = 0; i < COUNT(sizes); i++)
            bits = strstr(line, sizes[i]) ? 8u << i : bits;
        if (strstr(line, textf("\t%s-0x", variable)))
            fewest = LEAST(fewest, bits - (strstr(line, "movsx") != NULL));
    }
    return fewest;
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
    struct writer listing;
    size_t count;

    writer_open(&listing);
    if (!disassemble(listing.out, code->bytes, text_size, &count)) {
        fputs("(install objdump, from binutils, to see instructions)\n", listing.out);
        write_hex(listing.out, code->bytes, 0, text_size);
    }
    if (text_size < code->size)
        fputs("data:\n", listing.out);
    write_hex(listing.out, code->bytes, text_size, code->size);
    return writer_close(&listing);
}
