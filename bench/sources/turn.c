/* One side's turn: here, or in a copy of this program behind the side's prefix. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bench/engine/describe.h"
#include "bench/figures/summarise.h"
#include "bench/import/read.h"
#include "bench/result/save.h"
#include "bench/sources/auxiliary_run.h"
#include "bench/sources/program/run.h"
#include "bench/sources/sides.h"
#include "lib/base/child.h"

/* A prefix may print anything around the result, such as a boot's messages. */
#define BEGIN "exitbench-turn-begin"
#define END "exitbench-turn-end"
#define SECONDS_AN_EXIT 0.25

enum { OUTPUT_LIMIT_MIB = 64, QUOTED_BYTES = 600 };

/* Runs it with its output kept in *output, or else thrown away. A failure quotes its last words. */
static int run_quietly(struct command_run *run, struct bytes *output, struct error *error)
{
    SCOPED_MEMORY struct bytes said = {0};

    TRY(memory_file(NULL, 0, &run->errors, error));
    run->output = output ? run->errors : open("/dev/null", O_WRONLY | O_CLOEXEC);
    int status = command_run(run, error);
    if (status || output)
        file_read(textf("/proc/self/fd/%d", run->errors), OUTPUT_LIMIT_MIB, output ? output : &said,
                  &(struct error){0});
    close(run->errors);
    if (!output)
        close(run->output);
    const struct bytes *text = output ? output : &said;
    if (status && status != STATUS_INTERRUPTED && text->size)
        error_set(error, "%s. It said: %s", error->text,
                  text_trim((char *)text->data + text->size - LEAST(text->size, QUOTED_BYTES)));
    return status;
}

static int time_command(struct session *session, struct side_job job, enum control control,
                        struct result **result, struct error *error)
{
    SCOPED struct series times = {0};

    for (double end = seconds_now() + job.seconds; !times.count || seconds_now() < end;) {
        struct command_run run = {.words = job.command, .control = control};
        TRY(run_quietly(&run, NULL, error));
        PUSH(times, 1e9 * (job.by_cpu_time ? cpu_seconds_of(&run.usage) : run.seconds));
    }
    /* In a fresh boot, the first run also fills the caches. */
    size_t first = times.count > 1 ? 1 : 0;
    sort_values(times.items + first, times.count - first);
    double time = quantile(times.items + first, times.count - first, 0.5);

    struct result *kept = session->result;
    *result = describe_run(session, KIND_MEASURE);
    session->result = kept;
    /* What would distort the cost of a VM exit is part of a command's time. */
    (*result)->warnings.count = (*result)->functional_only == FLAG_YES ? 1 : 0;
    (*result)->method.seconds = job.seconds;
    struct row *row = result_add_row(*result);
    row->key = (struct row_key){
        .workload = "command", .exit = "command", .mitigation = "none", .depth = NAN};
    row->status = ROW_OK;
    row->quoted = (struct quoted_marks){UNIT_NS, state_names[STATE_ALL], BASIS_MEASURED};
    row->figures[QUOTED] = row->figures[QUOTED_NS] = lone_value(time);
    row->figures[CYCLES] = lone_value(time * session->env.host.tsc_hz / 1e9);
    return STATUS_OK;
}

int side_measure(struct session *session, struct side_job job, enum control control,
                 struct result **result, struct error *error)
{
    struct auxiliary_run run = {.site = "vmm", .exits = job.exits, .mitigations = NO_NAMES};

    if (job.command[0])
        return time_command(session, job, control, result, error);
    for (const char *const *exit = job.exits; *exit; exit++)
        run.seconds += SECONDS_AN_EXIT;
    run.seconds = fmax(run.seconds, job.seconds);
    TRY(session_try_kvm(session, error));
    TRY(auxiliary_run(session, run, result, error));
    return *result ? STATUS_OK : STATUS_FAILED;
}

/* The seconds, the exits and the command's words, each with its NUL, in hexadecimal. */
static const char *word_of(struct side_job job)
{
    SCOPED struct texts parts = {0}, exits = {0};
    SCOPED_MEMORY char *text = NULL;
    size_t size;
    FILE *out = allocated(open_memstream(&text, &size));

    for (const char *const *exit = job.exits; *exit; exit++)
        PUSH(exits, *exit);
    PUSH(parts, textf("%.3f", job.seconds));
    PUSH(parts, texts_join(&exits, ","));
    for (const char *const *word = job.command; *word; word++)
        PUSH(parts, *word);
    EACH(part, parts) {
        for (size_t i = 0; i <= strlen(part); i++)
            fprintf(out, "%02x", (unsigned char)part[i]);
    }
    fclose(out);
    return textf("--inside=%s", text);
}

int side_serve(struct session *session, const char *word, struct error *error)
{
    size_t size = strlen(word) / 2;
    SCOPED_MEMORY char *bytes = allocate(size + 1, 1);
    SCOPED struct texts parts = {0}, exits = {0};
    struct result *result;

    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtoul((char[]){word[2 * i], word[2 * i + 1], '\0'}, NULL, 16);
    for (const char *part = bytes; part < bytes + size; part += strlen(part) + 1)
        PUSH(parts, part);
    if (parts.count < 2)
        return FAIL(error, STATUS_USAGE, "--inside is for ab's own use; leave it out");
    PUSH(parts, NULL);
    for (char *rest = (char *)parts.items[1]; rest;)
        PUSH(exits, strsep(&rest, ","));
    PUSH(exits, NULL);
    struct side_job job = {parts.items + 2, exits.items, strtod(parts.items[0], NULL), false};
    TRY(side_measure(session, job, CONTROL_NONE, &result, error));
    puts("\n" BEGIN);
    result_write(result, stdout);
    puts(END);
    fflush(stdout);
    result_free(result);
    return STATUS_OK;
}

static int read_turn(struct bytes *output, struct results *turns, struct error *error)
{
    char *begin = output->size ? memmem(output->data, output->size, BEGIN, strlen(BEGIN)) : NULL;
    char *end = begin ? strstr(begin, END) : NULL;

    if (!end)
        return FAIL(error, STATUS_FAILED,
                    "it gave no result; its prefix must run the words that follow it, and pass "
                    "their output on");
    begin += strlen(BEGIN);
    SCOPED_MEMORY struct bytes record = {duplicate(begin, (size_t)(end - begin)),
                                         (size_t)(end - begin)};
    return results_parse(&record, turns, error);
}

int side_turn(struct session *session, struct turn_taker *side, struct side_job job,
              const char *program, struct error *error)
{
    SCOPED struct texts words = {0};
    SCOPED_MEMORY struct bytes output = {0};
    struct result *result;

    if (!side->prefix.count) {
        TRY(side_measure(session, job, side->control, &result, error));
        PUSH(side->turns, result);
        return STATUS_OK;
    }
    PUSH_ALL(words, side->prefix);
    if (side->takes_one_word && strchr(program, '\''))
        return FAIL(error, STATUS_USAGE,
                    "the path of exitbench has a quote in it; move it, or give --program");
    if (side->takes_one_word) {
        PUSH(words, textf("'%s' ab %s", program, word_of(job)));
    } else {
        PUSH(words, program);
        PUSH(words, "ab");
        PUSH(words, word_of(job));
    }
    PUSH(words, NULL);
    TRY(run_quietly(&(struct command_run){.words = words.items}, &output, error));
    return read_turn(&output, &side->turns, error);
}
