/* Child processes and the watchdog. */
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "lib/base/base.h"

enum { TICK_MS = 100 };

struct report {
    volatile uint64_t beats;
    volatile bool returned;
    int status;
    char message[ERROR_SIZE];
};

static volatile sig_atomic_t interrupt;
static struct report *own_report; /* set in a child only */

static void note_interrupt(int number)
{
    interrupt = number;
}

void interrupts_catch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    signal(SIGCHLD, SIG_DFL); /* inherited as ignored, it would discard our children's statuses */
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction old, new = {.sa_handler = note_interrupt};
        /* Under nohup a signal is ignored on purpose. */
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &new, NULL);
    }
}

int die_of(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(number, SIG_DFL);
    raise(number);
    return 128 + number;
}

void leave_inherited_children(void)
{
    int state = 0;

    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) != 0)
        return;
    fflush(NULL);
    pid_t pid = fork();
    if (pid == 0)
        die_with_parent();
    if (pid <= 0)
        return;
    while (waitpid(pid, &state, 0) < 0 && errno == EINTR)
        kill(pid, interrupt);
    _exit(WIFSIGNALED(state) ? die_of(WTERMSIG(state)) : WEXITSTATUS(state));
}

bool has_living_children(void)
{
    pid_t reaped;

    do
        reaped = waitpid(-1, NULL, WNOHANG);
    while (reaped > 0);
    return reaped == 0;
}

int interrupt_pending(void)
{
    return interrupt;
}

void interrupt_forget(void)
{
    interrupt = 0;
}

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void *shared_allocate(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        perror("exitbench: shared memory");
        _exit(STATUS_FAILED);
    }
    return memory;
}

void shared_free(void *memory, size_t size)
{
    munmap(memory, size);
}

void child_alive(void)
{
    if (own_report)
        own_report->beats++;
}

void die_with_parent(void)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static _Noreturn void be_child(const struct child *child, struct report *report, pid_t parent)
{
    die_with_parent();
    if (getppid() != parent)
        _exit(STATUS_FAILED);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    own_report = report;
    report->status = child->job(child->argument);
    snprintf(report->message, sizeof(report->message), "%s", error_text());
    report->returned = true;
    _exit(0);
}

/* Counts ticks and not wall time, so that a stopped and resumed run is not taken for a hang. */
static bool await_end(const struct child *child, const struct report *report, int pipe_end)
{
    uint64_t beats = 0;
    for (int quiet = 0; !interrupt; quiet++) {
        if (poll(&(struct pollfd){pipe_end, POLLIN, 0}, 1, TICK_MS) > 0)
            break;
        if (report->beats != beats)
            quiet = 0;
        beats = report->beats;
        if (quiet * TICK_MS > child->timeout * 1000)
            return false;
    }
    return true;
}

/* Ends the child's process group. As subreaper we also collect what the child started. */
static int reap(pid_t pid)
{
    int state = 0;
    kill(-pid, SIGKILL);
    while (waitpid(pid, &state, 0) < 0 && errno == EINTR) {
    }
    while (waitpid(-pid, NULL, 0) > 0 || errno == EINTR) {
    }
    return state;
}

static int explain(struct child *child, const struct report *report, bool ended, int state)
{
    child->fate = CHILD_RETURNED;
    if (interrupt)
        return FAIL(STATUS_INTERRUPTED, "interrupted");
    if (report->returned)
        return report->status ? FAIL(report->status, "%s", report->message) : STATUS_OK;
    if (!ended) {
        child->fate = CHILD_HUNG;
        return FAILED("%s hangs: it made no progress for %.0f s and was stopped", child->what,
                      child->timeout);
    }
    if (WIFSIGNALED(state)) {
        child->fate = CHILD_KILLED;
        child->signal = WTERMSIG(state);
        return FAILED("%s died of signal %d (%s)", child->what, child->signal,
                      strsignal(child->signal));
    }
    child->fate = CHILD_VANISHED;
    return FAILED("%s does not return: it ended the process", child->what);
}

int child_run(struct child *child)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAILED("cannot make a pipe: %s; raise `ulimit -n`", strerror(errno));
    struct report *report = shared_allocate(sizeof(*report));
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0)
        be_child(child, report, parent);
    int status = STATUS_FAILED;
    if (pid < 0)
        error_set("cannot start a process: %s; raise `ulimit -u`", strerror(errno));
    close(ends[1]);
    if (pid > 0) {
        setpgid(pid, pid);
        bool ended = await_end(child, report, ends[0]);
        status = explain(child, report, ended, reap(pid));
    }
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    close(ends[0]);
    shared_free(report, sizeof(*report));
    return status;
}

static pid_t start(const char *const *argv, int output_fd, rlim_t memory)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid;
    die_with_parent();
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, STDIN_FILENO);
    dup2(output_fd, STDOUT_FILENO);
    dup2(output_fd, STDERR_FILENO);
    if (memory)
        setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory});
    execvp(argv[0], (char *const *)argv);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(127);
}

pid_t program_start(const char *const *argv, int output_fd)
{
    return start(argv, output_fd, 0);
}

struct program {
    const char *const *argv;
    int output_fd;
};

static int await_program(void *argument)
{
    const struct program *program = argument;
    rlim_t most = (rlim_t)PROGRAM_OUTPUT_MIB << 20;
    int state = 0;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){most, most});
    pid_t pid = start(program->argv, program->output_fd, (rlim_t)PROGRAM_MEMORY_MIB << 20);
    if (pid < 0 || waitpid(pid, &state, 0) < 0 || state != 0)
        return FAIL(WEXITSTATUS(state) ? STATUS_FINDING : STATUS_FAILED, "%s failed",
                    program->argv[0]);
    return STATUS_OK;
}

int program_run(const char *const *argv, char *output, size_t size)
{
    struct program program = {argv, -1};
    output[0] = '\0';
    TRY(memory_file(NULL, 0, &program.output_fd));
    int status = child_run(&(struct child){
        .what = argv[0], .job = await_program, .argument = &program, .timeout = PROGRAM_SECONDS});
    ssize_t got = pread(program.output_fd, output, size - 1, 0);
    output[MOST(got, 0)] = '\0';
    close(program.output_fd);
    return status;
}
