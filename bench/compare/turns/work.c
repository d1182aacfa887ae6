/* Gives every run of a command the same start, and notices when they did not do the same. */
#include "bench/compare/turns/work.h"

#include <poll.h>
#include <sha2.h>

#include "bench/result/identity.h"

enum {
    INPUT_MIB = 256,
    FIRST_INPUT_MS = 2000,
    FURTHER_INPUT_MS = 30000,
    DIGESTED_INPUT = 1 << 20, /* from its start */
    KEPT_OUTPUT = 4096,
    RUNS_FOR_EACH_STALL = 10, /* the slowest one in so many is not compared with the first run */
};

/* A first run is unlike the others if it differs by this factor, and in one of these two ways. */
#define TIME_FACTOR 2.0
#define FAULT_FACTOR 1.25
#define CERTAIN_SECONDS 0.25

#define USE_A_FILE "; save it to a file, and give that with <FILE"

/* A job's input is often a pipe that nobody writes to or closes, so silence at first means none. */
static int copy_pipe(int file, const char **warning)
{
    char buffer[1 << 16];

    for (size_t size = 0; size <= (size_t)INPUT_MIB << 20;) {
        int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1,
                         size ? FURTHER_INPUT_MS : FIRST_INPUT_MS);
        if (interrupt_pending())
            return STATUS_INTERRUPTED;
        if (!ready && size)
            return REFUSE("standard input paused for %d s" USE_A_FILE, FURTHER_INPUT_MS / 1000);
        if (!ready) {
            *warning = "The command got no input, because the pipe on standard input stayed empty. "
                       "To give it some, use <FILE.";
            return STATUS_OK;
        }
        ssize_t got = read(STDIN_FILENO, buffer, sizeof(buffer));
        if (got == 0)
            return STATUS_OK;
        if (got < 0 || !write_all(file, buffer, (size_t)got))
            return FAILED("cannot keep standard input in memory" USE_A_FILE);
        size += (size_t)got;
    }
    return REFUSE("standard input is a pipe with more than %d MiB" USE_A_FILE, INPUT_MIB);
}

int work_keep_input(struct work *work, const char **warning)
{
    struct stat info = {0}, null = {0};

    fstat(STDIN_FILENO, &info);
    stat("/dev/null", &null);
    if (info.st_rdev && info.st_rdev != null.st_rdev && !isatty(STDIN_FILENO))
        return REFUSE("standard input is a device, which may differ between runs" USE_A_FILE);
    if (S_ISREG(info.st_mode)) {
        work->input = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    } else {
        TRY(memory_file(NULL, 0, &work->input));
        if (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode))
            TRY(copy_pipe(work->input, warning));
        lseek(work->input, 0, SEEK_SET);
        fstat(work->input, &info);
    }
    work->input_size = (uint64_t)MOST(info.st_size - lseek(work->input, 0, SEEK_CUR), 0);
    return STATUS_OK;
}

/* Some programs do less when their output is /dev/null, so it goes into a pipe. */
static int run_into_pipes(struct command_run *run)
{
    struct tail output = {KEPT_OUTPUT, {0}}, errors = {KEPT_OUTPUT, {0}};

    run->output = &output;
    run->errors = &errors;
    int status = command_run(run);
    if (run->timed_out)
        error_set("%s; if it needs that long, give a larger --time", error_text());
    else if (status == STATUS_FAILED)
        error_set("%s.%s", error_text(), last_words(run));
    else if (!status && run->left_processes)
        status = FAILED("%s left processes running. Their work would not be timed, and would "
                        "disturb the next run, so they were ended. Make the command wait for them, "
                        "or start any server that it needs beforehand",
                        run->words.items[0]);
    memory_free(&output.kept);
    memory_free(&errors.kept);
    run->output = run->errors = NULL;
    return status;
}

int work_prepare(const struct work *work, double time_limit)
{
    struct command_run run = {.words = work->prepare, .input = NO_INPUT, .time_limit = time_limit};
    int status = work->prepare.count ? run_into_pipes(&run) : STATUS_OK;

    return status ? FAIL(status, "in --prepare, %s", error_text()) : STATUS_OK;
}

int work_run(const struct work *work, struct command_run *run)
{
    TRY(work_prepare(work, run->time_limit));
    run->words = work->command;
    run->input = work->input;
    run->ignores_failure = work->ignores_failure;
    int status = run_into_pipes(run);
    if (status && run->exit_status)
        error_set("%s\nIf that status is normal for it, add --ignore-failure.", error_text());
    return status;
}

const char *work_digest(const struct work *work, bool is_bound_to_a_cpu)
{
    SCOPED_POINTER(uint8_t) start = allocate(DIGESTED_INPUT, 1);
    char input[SHA256_DIGEST_STRING_LENGTH];
    ssize_t size = 0;

    if (work->input_size)
        size = pread(work->input, start, DIGESTED_INPUT, lseek(work->input, 0, SEEK_CUR));
    SHA256Data(start, (size_t)MOST(size, 0), input);
    return short_digest(textf("%s\036%s\036%lu %s %d", texts_join(&work->command, "\037"),
                              texts_join(&work->prepare, "\037"), work->input_size, input,
                              is_bound_to_a_cpu));
}

struct timing timing_of(const struct command_run *run)
{
    return (struct timing){run->seconds, (double)(run->usage.ru_minflt + run->usage.ru_majflt)};
}

static bool did_more(struct timing a, struct timing b)
{
    return a.seconds > TIME_FACTOR * b.seconds &&
           (a.faults > FAULT_FACTOR * b.faults || a.seconds - b.seconds > CERTAIN_SECONDS);
}

static int by_seconds(const void *a, const void *b)
{
    const struct timing *first = a, *second = b;

    return compare_numbers(first->seconds, second->seconds);
}

const char *first_run_differs(const struct timing *runs, size_t count)
{
    struct timing least = {INFINITY, INFINITY}, most = {0, 0};

    if (count < 2)
        return NULL;
    size_t later = count - 1, without_stalls = later - later / RUNS_FOR_EACH_STALL;
    SCOPED_POINTER(struct timing) sorted = duplicate(runs + 1, later * sizeof(*runs));
    qsort(sorted, later, sizeof(*sorted), by_seconds);
    for (const struct timing *run = sorted; run < sorted + without_stalls; run++) {
        least = (struct timing){fmin(least.seconds, run->seconds), fmin(least.faults, run->faults)};
        most = (struct timing){fmax(most.seconds, run->seconds), fmax(most.faults, run->faults)};
    }
    if (!did_more(runs[0], most) && !did_more(least, runs[0]))
        return NULL;
    return textf(
        "the first run took %.1f ms and most others %.1f to %.1f ms, so they did not do the "
        "same work. Undo each run's work with --prepare, as in --prepare='make clean'. If "
        "the first run only filled caches, try again now",
        1e3 * runs[0].seconds, 1e3 * least.seconds, 1e3 * most.seconds);
}
