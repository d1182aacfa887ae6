/* kvm-unit-tests' vmexit output: "name cycles" lines among boot chatter and prose. */
#include <ctype.h>
#include <string.h>

#include "bench/import/readers.h"
#include "host-vmm/base/text.h"

enum { MAX_WORDS = 6, MAX_NAME = 200 };

struct reader {
    struct import import;
    struct lines lines;
    size_t rows, known, other_lines, depth;
    size_t before_line, after_line; /* where a label of either kind first stood */
};

/* Our name for the same exit, with hyphens whichever a version of the test used. */
static void our_name(const char *theirs, char name[MAX_NAME])
{
    static const char *const renamed[][2] = {
        {"inl-from-qemu", "inl"}, {"outl-to-qemu", "outl"}, {"ipi+halt", "ipi-halt"}};
    snprintf(name, MAX_NAME, "%s", theirs);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    for (size_t i = 0; i < COUNT(renamed); i++)
        if (strcmp(name, renamed[i][0]) == 0)
            snprintf(name, MAX_NAME, "%s", renamed[i][1]);
}

static bool is_known(const char *name)
{
    static const char *const whole[] = {"cpuid", "vmcall", "inl",  "outl",
                                        "ipi",   "nop",    "last", NULL};
    static const char *const starts[] = {"inl-",        "outl-", "mov-",      "self-ipi", "x2apic-",
                                         "tscdeadline", "ipi-",  "ple-round", "wr-",      "rd-",
                                         "toggle-c",    "mmio-", "portio-"};
    bool known = is_one_of(name, whole);
    for (size_t i = 0; i < COUNT(starts); i++)
        known |= starts_with(name, starts[i]);
    return known;
}

/* A mail usually holds both sides of a comparison, and they must not become one sample. */
static void note_label(struct reader *reader, const char *line)
{
    static const char *const labels[][2] = {{"before", "after"}, {"without", "with "},
                                            {"old", "new"},      {"unpatched", "patched"},
                                            {"w/o", "w/ "},      {"base", "patch:"}};
    size_t *places[] = {&reader->before_line, &reader->after_line};
    bool is_heading = strlen(line) < 40 || strchr(line, ':');
    line += strspn(line, "#*-=[ ");
    for (size_t i = 0; is_heading && i < COUNT(labels) * 2; i++)
        if (!*places[i % 2] &&
            strncasecmp(line, labels[i / 2][i % 2], strlen(labels[i / 2][i % 2])) == 0)
            *places[i % 2] = reader->lines.number;
}

static int add_run(struct reader *reader, const char *name, double cycles, struct error *error)
{
    struct row *row = import_row(&reader->import, name, NULL);
    const double *earlier = row->runs[CYCLES].items;
    bool surely_exits = strcmp(name, "cpuid") == 0 || strcmp(name, "vmcall") == 0 ||
                        strstr(name, "inl") == name || strstr(name, "outl") == name;
    /* Without a final newline, a number that is far too small has lost its last digits. */
    if (!reader->lines.rest && (earlier ? cycles * 5 < *earlier : surely_exits && cycles < 400))
        return FAIL(error, STATUS_USAGE,
                    "line %zu: the file ends in '%s %.0f', which looks cut short; copy it again, "
                    "or end the line if it is right",
                    reader->lines.number, name, cycles);
    if (reader->rows++ && reader->depth != reader->lines.depth)
        return FAIL(error, STATUS_USAGE,
                    "line %zu: figures stand at two levels of mail quoting, so they may be "
                    "different people's; keep one set to a file",
                    reader->lines.number);
    reader->depth = reader->lines.depth;
    import_add_run(row, CYCLES, cycles);
    return STATUS_OK;
}

static int read_line(struct reader *reader, char *line, struct error *error)
{
    char *words[MAX_WORDS], name[MAX_NAME];
    double cycles;
    note_label(reader, line);
    if (line[0] == '[' && line[1] && strchr(" 0123456789", line[1]) &&
        strchr(line, ']')) /* a capture's timestamp */
        line = strchr(line, ']') + 1;
    size_t count = split_words(line, " \t|", words, MAX_WORDS);
    char **word = words;
    if (count == 1 && parse_plain_number(word[0], &cycles) &&
        reader->rows == reader->lines.number - 1)
        return add_run(reader, "unnamed", cycles, error);
    if (count >= 3 && count <= MAX_WORDS && ends_with(word[0], ":") &&
        !isdigit((unsigned char)word[1][0]))
        word++, count--;
    if (count == 3 && strcmp(word[2], "cycles") == 0)
        count--;
    reader->other_lines += count > 0;
    if (count < 2)
        return STATUS_OK;
    bool had_colon = ends_with(word[0], ":");
    word[0][strlen(word[0]) - had_colon] = '\0';
    our_name(word[0], name);
    bool known = is_known(name), is_row = count == 2 && parse_plain_number(word[1], &cycles);
    if (count == 2 && strcmp(word[1], "(skipped)") == 0 && name[0]) {
        import_skip_run(import_row(&reader->import, name, NULL), ROW_UNAVAILABLE,
                        "the test skipped it");
    } else if (is_row && name[0] && (known || (!had_colon && word == words))) {
        TRY(add_run(reader, name, cycles, error));
    } else if (known && strchr("0123456789-+", word[1][0]) && strpbrk(word[1], "0123456789")) {
        return FAIL(
            error, STATUS_USAGE,
            "line %zu: after '%s' there must be one whole number and there is '%.40s%s'; put each "
            "side of a comparison in a file of its own, without separators in numbers",
            reader->lines.number, word[0], word[1], count > 2 ? " ..." : "");
    } else {
        return STATUS_OK;
    }
    reader->known += known;
    reader->other_lines--;
    return STATUS_OK;
}

static int read_all(struct reader *reader, struct error *error)
{
    for (char *line; (line = next_line(&reader->lines));)
        TRY(read_line(reader, line, error));
    if (!reader->known && (!reader->rows || reader->other_lines))
        return FAIL(error, STATUS_USAGE,
                    "no line of it is a result; give a file from --save, a serial log, "
                    "kvm-unit-tests' vmexit output, or JSON from fio or iperf3");
    if (reader->before_line && reader->after_line)
        return FAIL(
            error, STATUS_USAGE,
            "lines %zu and %zu: it holds both sides of a comparison; put each in a file of its own",
            reader->before_line, reader->after_line);
    return STATUS_OK;
}

int vmexit_parse(char *text, struct results *records, struct error *error)
{
    struct reader reader = {0};
    reader.lines.rest = text;
    import_open(&reader.import, "kvm-unit-tests");
    return import_close(&reader.import, records, read_all(&reader, error));
}
