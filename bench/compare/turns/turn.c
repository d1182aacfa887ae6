/* Starts the copy of this program that measures one turn, and reads its answer. */
#include <sys/sendfile.h>

#include "bench/compare/turns/sides.h"
#include "bench/import/read.h"

#define TURN_OPTION "--turn="
#define START_SECONDS 10.0 /* that a prefix may take beyond the limits on its runs */
#define BOOT_SECONDS 600.0

/* Linux limits one argument to 128 KiB. */
enum { LONGEST_WORD = 1 << 16, KEPT_OUTPUT = 16 << 20, KEPT_ERRORS = 1 << 12 };

static void add_job_as_words(struct texts *words, const char *program, const struct side_job *job)
{
    const char *text = job_encode(job);

    PUSH(*words, program);
    PUSH(*words, "ab");
    for (size_t at = 0; at < strlen(text); at += LONGEST_WORD)
        PUSH(*words, textf(TURN_OPTION "%.*s", LONGEST_WORD, text + at));
}

/* The file has the job in its first line, and then the command's input. */
static int write_job_file(const char *path, const struct side_job *job)
{
    const char *text = job_encode(job);
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    off_t offset = lseek(job->work.input, 0, SEEK_CUR);
    ssize_t sent = file < 0 ? -1 : dprintf(file, "%s\n", text);

    while (sent > 0)
        sent = sendfile(file, job->work.input, &offset, INT32_MAX);
    close(file);
    if (sent < 0)
        return FAILED("cannot write %s; free some space, or set TMPDIR", path);
    return STATUS_OK;
}

static int add_job_for_guest(struct texts *words, const char *program, struct side_job job,
                             const struct guest_side *guest)
{
    const char *folder = getcwd((char[PATH_MAX]){0}, PATH_MAX);

    /* virtme-ng passes its last word through two shells. */
    if (strpbrk(program, "'\"$`\\"))
        return REFUSE(
            "the path of exitbench has a character that a shell reads; move it, or give --program");
    job.environment = (struct texts){(const char **)environ, 0};
    while (environ[job.environment.count])
        job.environment.count++;
    job.folder = folder;
    job.boot_options = guest->boot_options;
    job.cpu = -1;
    PUSH(*words, textf("'%s' ab " TURN_OPTION "- <%s", program, guest->job_file));
    return write_job_file(guest->job_file, &job);
}

static char *find(const struct bytes *text, const char *mark)
{
    return text->size ? memmem(text->data, text->size, mark, strlen(mark)) : NULL;
}

static int read_answer(char *text, const char *end, struct turn_taker *side)
{
    int status = (int)strtol(text, &text, 10);

    for (size_t runs = strtoul(text, &text, 10); runs && text < end; runs--) {
        double seconds = strtod(text, &text);
        PUSH(side->timings, ((struct timing){seconds, strtod(text, &text)}));
    }
    size_t size = (size_t)(end - text);
    SCOPED(bytes) rest = {duplicate(text, size), size};
    if (status)
        return FAIL(status == STATUS_INTERRUPTED ? STATUS_FAILED : status, "%s",
                    text_trim((char *)rest.data));
    return results_parse(&rest, &side->turns);
}

/* status is that of the prefix, and error_text() has its message. */
static int explain_silence(const struct command_run *run, int status)
{
    const char *said = last_words(run);

    if (status == STATUS_USAGE)
        return status;
    if (run->timed_out)
        return FAIL(status, "%s; if it needs that long, give a larger --time", error_text());
    if (find(&run->errors->kept, TURN_OPTION) ||
        (!status && !find(&run->output->kept, TURN_STARTED)))
        return REFUSE("%s did not start this release of exitbench. A side is a prefix, such as "
                      "'taskset -c 0', that runs the words after it. To compare two commands, give "
                      "them as in: ab 'gzip -1 -c FILE' 'gzip -9 -c FILE'.%s",
                      run->words.items[0], strstr(said, TURN_OPTION) ? "" : said);
    return FAILED("%s.%s", status ? error_text() : "its answer was cut short", said);
}

static int run_copy(struct command_run *run, struct turn_taker *side)
{
    double start = seconds_now();
    int status = command_run(run);
    char *answer = find(&run->output->kept, TURN_ANSWER);
    const char *end = answer ? strstr(answer, TURN_END) : NULL;

    side->turn_seconds = seconds_now() - start;
    if (status == STATUS_INTERRUPTED)
        return status;
    if (!end)
        return explain_silence(run, status);
    TRY(read_answer(answer + strlen(TURN_ANSWER), end, side));
    return status ? explain_silence(run, status) : STATUS_OK;
}

int side_turn(const struct contest *contest, struct turn_taker *side)
{
    const char *self = realpath("/proc/self/exe", (char[PATH_MAX]){0});
    const char *program = or_else(contest->program, or_else(self, "exitbench"));
    SCOPED(texts) words = {0};
    struct tail output = {KEPT_OUTPUT, {0}}, errors = {KEPT_ERRORS, {0}};
    struct side_job job = contest->job;
    bool is_guest = side->guest.job_file != NULL;

    job.control = side->control;
    if (side->command.count)
        job.work.command = side->command;
    PUSH_ALL(words, side->prefix);
    if (is_guest)
        TRY(add_job_for_guest(&words, program, job, &side->guest));
    else
        add_job_as_words(&words, program, &job);

    double limits = job.time_limit * (job.work.prepare.count ? 2 : 1);
    struct command_run run = {.words = words,
                              .cpus = is_guest ? &side->guest.cpus : NULL,
                              .output = &output,
                              .errors = &errors,
                              .time_limit = limits + (is_guest ? BOOT_SECONDS : START_SECONDS)};
    /* virtme-ng would take anything else for a stream to pass on. */
    run.input = is_guest ? NO_INPUT : job.work.input;
    int status = run_copy(&run, side);
    release(output.kept.data);
    release(errors.kept.data);
    if (status && status != STATUS_INTERRUPTED)
        error_set("the side '%s' failed in round %zu: %s", side->name, side->turns.count + 1,
                  error_text());
    return status;
}
