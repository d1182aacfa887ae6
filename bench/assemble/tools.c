/* Runs the system's tools on nameless files. No name passes through a shell. */
#include <libgen.h>

#include "bench/assemble/source.h"

enum { SOURCE, MADE, LISTING, FILES, SAID_LIMIT = 1 << 16 };

struct tool_run tool_begin(const char *program, const char *path)
{
    struct tool_run run = {.path = path, .said = ""};
    char copy[PATH_MAX];

    snprintf(copy, sizeof(copy), "%s", path);
    PUSH(run.words, program);
    PUSH(run.words, "-I");
    PUSH(run.words, textf("%s%s/", path[0] == '/' ? "" : "./", dirname(copy)));
    return run;
}

/* The tool knows the source only by a descriptor of ours. */
static const char *with_real_name(const char *output, const char *path)
{
    const char *alias = textf("/proc/%d/fd/", getpid());
    SCOPED_POINTER(char) text = allocate(SAID_LIMIT, 1);

    for (const char *found; (found = strstr(output, alias));) {
        text_append(text, SAID_LIMIT, "", "%.*s%s", (int)(found - output), output, path);
        output = found + strlen(alias);
        output += strspn(output, "0123456789");
    }
    return textf("%s%s", text, output);
}

static const char *path_of(int fd)
{
    return textf("/proc/%d/fd/%d", getpid(), fd);
}

static int run_on(struct tool_run *run, const int *fds)
{
    if (!program_find(run->words.items[0]))
        return REFUSE("assembling it needs %s, which is not on PATH; install it, or assemble "
                      "elsewhere and give the .o file",
                      run->words.items[0]);
    if (run->listing_option)
        PUSH(run->words, textf("%s%s", run->listing_option, path_of(fds[LISTING])));
    PUSH(run->words, "-o");
    PUSH(run->words, path_of(fds[MADE]));
    PUSH(run->words, path_of(fds[SOURCE]));
    PUSH(run->words, NULL);
    SCOPED_POINTER(char) output = allocate(SAID_LIMIT, 1);
    int status = program_run(run->words.items, output, SAID_LIMIT);
    run->said = with_real_name(output, run->path);
    if (status == STATUS_FAILED || (status && strstr(output, "out of memory")))
        return FAILED("%s was stopped, having passed the limit of %d s, of %d MiB of memory or of "
                      "%d MiB of output; look for a huge count of repeats or of bytes",
                      run->words.items[0], PROGRAM_SECONDS, PROGRAM_MEMORY_MIB, PROGRAM_OUTPUT_MIB);
    if (QUIETLY(file_read(path_of(fds[LISTING]), PROGRAM_OUTPUT_MIB, &run->listing)))
        run->listing = (struct bytes){0};
    if (!status && file_read(path_of(fds[MADE]), SEQUENCE_FILE_LIMIT_MIB, &run->made))
        return FAILED("it assembles to more than the limit of %d MiB", SEQUENCE_FILE_LIMIT_MIB);
    return status;
}

int tool_run(struct tool_run *run, const char *text)
{
    int fds[FILES] = {-1, -1, -1};
    int status = memory_file(text, strlen(text), &fds[SOURCE]);

    for (size_t i = MADE; i < FILES && !status; i++)
        status = memory_file(NULL, 0, &fds[i]);
    if (!status)
        status = run_on(run, fds);
    for (size_t i = 0; i < FILES; i++)
        close(fds[i]);
    return status;
}

void tool_free(struct tool_run *run)
{
    release(run->words.items);
    release(run->made.data);
    release(run->listing.data);
}

int object_make(const struct code *code, struct bytes *object)
{
    struct tool_run run = tool_begin("as", "sequence.s");
    struct writer source;

    writer_open(&source);
    fprintf(source.out, ".balign %u\n.globl sequence\n.type sequence, @function\n",
            code->alignment);
    for (uint32_t i = 0; i < code->size; i++)
        fprintf(source.out, "%s.byte %u\n", i == code->entry ? "sequence:\n" : "", code->bytes[i]);
    int status = tool_run(&run, writer_close(&source));
    *object = run.made;
    return status == STATUS_FINDING ? STATUS_FAILED : status;
}
