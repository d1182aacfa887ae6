/* `list --show`: the very bytes that run, disassembled if objdump is installed. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/run/describe.h"
#include "bench/run/jobs.h"
#include "host-vmm/base/text.h"

enum { OUTPUT_LIMIT = 4 << 20 };

static void write_hex(FILE *out, const uint8_t *bytes, size_t from, size_t to)
{
    for (size_t at = from; at < to; at += 16) {
        size_t count = LEAST(to - at, 16);
        if (at >= from + 16 && count == 16 && at + 16 < to &&
            memcmp(bytes + at, bytes + at - 16, 16) == 0 && bytes[at] == 0xcc)
            continue;
        fprintf(out, "%4zx:", at);
        for (size_t i = 0; i < count; i++)
            fprintf(out, " %02x", bytes[at + i]);
        fputc('\n', out);
    }
}

/* objdump's lines are "address:\tbytes\tinstruction". A run of padding becomes one line. */
static void write_instructions(FILE *out, char *output)
{
    size_t padding = 0;
    for (char *line; (line = strsep(&output, "\n"));) {
        char *address = strsep(&line, "\t"), *bytes = strsep(&line, "\t");
        bool pads = line && starts_with(line, "int3");
        if (!pads && padding > 1)
            fprintf(out, "%28s... %zu in all\n", "", padding);
        padding = pads ? padding + 1 : 0;
        if (line && padding < 2)
            fprintf(out, "%5s %-21s %s\n", trim(address), trim(bytes), trim(line));
    }
}

static bool disassemble(FILE *out, const uint8_t *bytes, size_t size)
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
    if (done)
        write_instructions(out, output);
    close(fd);
    free(output);
    return done;
}

static void add_listing(json_t *row, const struct mitigation *mitigation)
{
    const struct code *code = &mitigation->action.code;
    size_t text_size = mitigation->from_file ? mitigation->text_size : code->size, size;
    char *listing = NULL;
    FILE *out = open_memstream(&listing, &size);
    if (!out)
        return;
    if (!disassemble(out, code->bytes, text_size)) {
        fputs("(install objdump, from binutils, to see instructions)\n", out);
        write_hex(out, code->bytes, 0, text_size);
    }
    if (text_size < code->size)
        fputs("data:\n", out);
    write_hex(out, code->bytes, text_size, code->size);
    fclose(out);
    SET_TEXT(row, "listing", "%s", listing);
    free(listing);
}

int survey_code(struct plan *plan, struct error *error)
{
    const char *name = plan->request->show;
    struct mitigation mitigation;
    int status = mitigation_resolve(&mitigation, name, &plan->setting, error);
    if (!status && !mitigation.from_file &&
        mitigation.action.code.bytes == sequence_find("none")->code.bytes &&
        strcmp(name, "none") != 0)
        status = mitigation.available
                     ? FAIL(error, STATUS_USAGE,
                            "%s has no code of ours to show: it configures the guest, and KVM does "
                            "the work",
                            name)
                     : FAIL(error, STATUS_UNAVAILABLE, "%s has no code to show here: %s", name,
                            mitigation.reason);
    if (!status) {
        json_t *row = record_add_row(plan->record = record_new("code"));
        plan->complete = true;
        SET_TEXT(row, "mitigation", "%s", name);
        row_describe_code(row, &mitigation.action.code, true);
        add_listing(row, &mitigation);
        if (mitigation.kind == MITIGATION_ROUTE)
            SET_TEXT(row, "note",
                     "this makes the route's system call, in which the kernel writes the MSR; "
                     "--site=guest shows the bare write");
        if (!mitigation.available)
            record_warn(plan->record, "It cannot run here: %s.", mitigation.reason);
    }
    mitigation_release(&mitigation);
    return status;
}
