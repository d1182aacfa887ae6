/*
 * kvm-unit-tests' vmexit output. A result is a line of the form
 *
 *     [time stamp] [count] [file:] [label:] name cycles
 *
 * Any other line is the boot's own chatter, or else a heading (documents.h).
 */
#include "bench/import/readers.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"

enum { MAX_WORDS = 6, MAX_NAME = 80, MAX_RUNS = 4000000, MOST_NAMED = 5 };

struct reader {
    struct documents documents;
    struct import *import;
    struct index *prose; /* words that came before a number outside any log */
    bool in_log;
    size_t runs, named;
    bool has_unnamed; /* a number stood alone before any test, so the first row is its own */
};

struct entry {
    const char *label, *name, *figure;
    const char *file;
    size_t extra_words;
    uint64_t repeats;
    bool is_loose; /* "name: figure", as prose has it */
};

/* Our name for the same exit, with hyphens whichever a version of the test used. */
static const char *our_name(const char *theirs, char name[MAX_NAME])
{
    static const char *const renamed[][2] = {
        {"inl-from-qemu", "inl"}, {"outl-to-qemu", "outl"}, {"ipi+halt", "ipi-halt"}};

    snprintf(name, MAX_NAME, "%s", theirs);
    for (char *c = name; (c = strchr(c, '_'));)
        *c = '-';
    for (size_t i = 0; i < COUNT(renamed); i++)
        if (same_text(name, renamed[i][0]))
            return renamed[i][1];
    return name;
}

static bool is_name(const char *word)
{
    return islower((unsigned char)word[0]) && strlen(word) < MAX_NAME &&
           !word[strspn(word, LOWER DIGITS "_-+:")];
}

static bool is_known(const char *word)
{
    static const char *const whole[] = {"cpuid",  "vmcall", "inl",     "outl",   "ipi",
                                        "wbinvd", "invd",   "pci-mem", "pci-io", NULL};
    static const char *const starts[] = {"inl-",        "outl-", "mov-",      "self-ipi", "x2apic-",
                                         "tscdeadline", "ipi-",  "ple-round", "wr-",      "rd-",
                                         "toggle-c",    "mmio-", "portio-",   NULL};

    return is_name(word) &&
           (is_one_of(word, whole) || starts_with_any(our_name(word, (char[MAX_NAME]){0}), starts));
}

static bool is_chatter(const char *line)
{
    static const char *const starts[] = {
        "smp: ",        "setup: ", "cr0 = ",  "cr3 = ", "cr4 = ",
        "pci-testdev ", "x2apic ", "PASS",    "FAIL",   "SKIP",
        "SUMMARY",      "EXIT: ",  "SeaBIOS", "iPXE",   "Booting from",
        "Press Ctrl-B", "real\t",  "user\t",  "sys\t",  NULL};

    return !line[strspn(line, "|-=+: \t,;\"")] || starts_with_any(line, starts) ||
           match_prefix(line, "ipi ~ #") || match_prefix(line, "eoi ~ #");
}

/* Takes the file that grep names off the line. A test's own colon is that before its PCI space. */
static char *take_file(char *line, struct entry *entry)
{
    size_t word = strcspn(line, " \t");
    char *colon = memchr(line, ':', word);

    /* grep prints no name without a line of the file after it. */
    if (!colon || !colon[1] || match_prefix(colon, ":pci-") ||
        (colon + 1 == line + word && !memchr(line, '.', word)))
        return line;
    *colon = '\0';
    entry->file = line;
    char *after_number = match_prefix(colon + 1, "#:");
    return skip_stamp(text_trim(after_number ? after_number : colon + 1));
}

/* Takes off the count of uniq -c. A number before a tab is a line's, and a huge one is a time. */
static char *take_count(char *line, struct entry *entry)
{
    char *rest = match_prefix(line, "#.# ") ? match_prefix(line, "#.# ") : match_prefix(line, "# ");
    char *end;
    uint64_t count = strtoull(line, &end, 10);

    if (!rest || isdigit((unsigned char)*rest))
        return line;
    if (*end == ' ' && count < BIT(30))
        entry->repeats = count;
    return rest;
}

/* Returns where the line's own text starts, after its prefixes. It splits that text in place. */
static size_t split_entry(char *line, struct entry *entry)
{
    char *words[MAX_WORDS], **word = words;
    const char *start = line;

    *entry = (struct entry){.repeats = 1};
    line = take_file(skip_stamp(line), entry);
    line = take_count(line, entry);
    if (!entry->file)
        line = take_file(line, entry);
    size_t whole = (size_t)(line - start);
    if (match_prefix(line, "- ") || match_prefix(line, "* "))
        line += 2;
    else if ((*line == '+' || *line == '-') && islower((unsigned char)line[1]))
        entry->label = *line++ == '+' ? "a diff's new side" : "a diff's old side";
    char *comma = line + strcspn(line, ", \t");
    if (*comma == ',' && !isdigit((unsigned char)line[*line == '"']))
        *comma = ' ';
    size_t count = split_words(line, " \t|;\"", words, MAX_WORDS);
    if (count >= 3 && ends_with(word[0], ":") && !isdigit((unsigned char)word[1][0])) {
        entry->label = *word++;
        count--;
    }
    if (count == 3 && same_text(word[2], "cycles"))
        count--;
    if (count == 1)
        entry->figure = word[0];
    if (count < 2)
        return whole;
    entry->is_loose = ends_with(word[0], ":");
    if (entry->is_loose)
        word[0][strlen(word[0]) - 1] = '\0';
    entry->name = word[0];
    entry->figure = word[1];
    entry->extra_words = count - 2;
    return whole;
}

bool is_vmexit_line(char *line)
{
    struct entry entry;
    double cycles;

    split_entry(line, &entry);
    return entry.name && is_known(entry.name) && !entry.extra_words &&
           parse_plain_number(entry.figure, &cycles);
}

/* Files that differ only in their numbers are runs of one thing. */
static void add_labels(struct reader *reader, const struct entry *entry)
{
    char stem[MAX_NAME] = "";

    if (!entry->file && !entry->label)
        return;
    for (const char *c = entry->file; c && *c; c++)
        if (!isdigit((unsigned char)*c))
            APPEND(stem, "", "%c", *c);
    documents_add_heading(&reader->documents, textf("%s:%s", stem, or_else(entry->label, "")));
    reader->documents.headings--;
}

static int add_run(struct reader *reader, const struct entry *entry, const char *name)
{
    double cycles;

    if (entry->extra_words || !parse_plain_number(entry->figure, &cycles))
        return REFUSE("%s must be one whole number and there is '%.40s%s'; put each side of a "
                      "comparison in a file of its own, without separators in numbers",
                      entry->name ? textf("after '%s' there", entry->name) : "there", entry->figure,
                      entry->extra_words ? " ..." : "");
    struct row *row = import_row(reader->import, name, NULL, NULL);
    const double *earlier = row->runs[CYCLES].items;

    if (!reader->documents.lines.rest && earlier && cycles * 5 < *earlier)
        return REFUSE("the file ends in '%s %.0f', which looks cut short; copy it again, or end "
                      "the line if it is right",
                      name, cycles);
    reader->runs += entry->repeats;
    if (reader->runs > MAX_RUNS)
        return REFUSE("it has more than the limit of %d runs", MAX_RUNS);
    add_labels(reader, entry);
    TRY(documents_add_figure(&reader->documents, name));
    for (uint64_t i = 0; i < entry->repeats; i++)
        import_add_run(row, CYCLES, cycles);
    return STATUS_OK;
}

/* Any name is a test's within a log. Outside one, a plain word before a number is prose. */
static bool names_a_test(struct reader *reader, const struct entry *entry)
{
    if (is_known(entry->name))
        return true;
    if (!is_name(entry->name) || entry->is_loose || entry->extra_words || !entry->repeats)
        return false;
    void **is_prose = index_slot(reader->prose, entry->name);
    if (!reader->in_log && !strchr(entry->name, '_'))
        *is_prose = reader;
    return !*is_prose;
}

static bool looks_numeric(const char *word)
{
    return strchr(DIGITS "-+", word[0]) && strpbrk(word, DIGITS);
}

static void add_heading(struct reader *reader, const char *line)
{
    /* After this, the runner's command names the test and a temporary file. */
    const char *kernel = strstr(line, " -kernel ");

    documents_add_heading(&reader->documents,
                          kernel ? textf("%.*s", (int)(kernel - line), line) : line);
}

static int read_line(void *self, char *line)
{
    static name_list log_starts = {"enabling apic", "paging enabled", "PM timer port is", NULL};
    struct reader *reader = self;
    struct entry entry;
    SCOPED_POINTER(char) copy = text_copy(line);
    const char *whole = line + split_entry(copy, &entry);
    struct result *result = reader->import->result;
    double cycles;

    TRY(check_row_limit(result->rows.count));
    bool opens_log = starts_with_any(whole, log_starts);
    reader->in_log |= opens_log;
    if (opens_log || is_chatter(whole) || !entry.figure)
        return STATUS_OK;
    bool is_plain = !entry.extra_words && parse_plain_number(entry.figure, &cycles);
    bool is_number = !entry.figure[strspn(entry.figure, DIGITS ".,'")];
    if (!entry.name && is_number && !reader->named && !reader->in_log) {
        reader->has_unnamed = true;
        return add_run(reader, &entry, "unnamed");
    }
    bool is_skip = same_text(entry.figure, "(skipped)");
    if (!entry.name || !(is_skip || looks_numeric(entry.figure)) || !names_a_test(reader, &entry)) {
        if (entry.name && is_plain && !entry.is_loose && result->warnings.count < MOST_NAMED)
            result_warn(
                result,
                "Line %zu is left out, as it names no known test and stands in no log: %.100s",
                reader->documents.lines.number, whole);
        add_heading(reader, whole);
        return STATUS_OK;
    }
    reader->named++;
    const char *name = textf("%s", our_name(entry.name, (char[MAX_NAME]){0}));
    if (!is_skip)
        return add_run(reader, &entry, name);
    import_skip_run(import_row(reader->import, name, NULL, NULL), ROW_UNAVAILABLE,
                    "the test skipped it");
    return STATUS_OK;
}

/* A script's own output has names that we cannot know, and no prose to mistake for them. */
static bool is_bare_list(const char *text)
{
    SCOPED_POINTER(char) copy = text_copy(text);
    struct lines lines = {.rest = copy};
    bool is_bare = true;

    for (char *line; is_bare && (line = next_line(&lines));) {
        struct entry entry;
        split_entry(line, &entry);
        is_bare = !entry.figure || (entry.name && is_name(entry.name) && !is_known(entry.name) &&
                                    !entry.extra_words && looks_numeric(entry.figure));
    }
    return is_bare;
}

int vmexit_read(const struct input *input, struct import *import)
{
    static const struct grammar grammar = {.read = read_line};
    SCOPED(index) prose = {0};
    struct reader reader = {.import = import, .prose = &prose, .in_log = is_bare_list(input->text)};
    struct rows *rows = &import->result->rows;

    TRY(documents_read(&reader.documents, &grammar, input->text));
    /* Among tests' results, a number by itself belongs to the prose. */
    if (reader.named && reader.has_unnamed) {
        rows->count--;
        memmove(rows->items, rows->items + 1, rows->count * sizeof(struct row *));
    }
    if (!reader.named && reader.runs <= reader.documents.headings)
        return REFUSE("no line of it is a result; give a file from --save, a serial log, or the "
                      "output of kvm-unit-tests' vmexit, fio or iperf3");
    if (reader.documents.headings)
        import->result->lines_left_out = (double)reader.documents.headings;
    return STATUS_OK;
}
