/* Starts a command, waits for it, and ends what a failed or interrupted one leaves. */
#include "bench/compare/turns/command.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "bench/compare/turns/proc.h"

#define GRACE_SECONDS 1.0   /* that it gets to end after a signal */
#define LINGER_SECONDS 0.05 /* for which its last helpers may outlive it, and count as its time */

enum {
    TICK_MS = 10,
    IDLE_MS = 200,
    CHUNK = 1 << 16,
    QUOTED_BYTES = 600,
};

/* What we wait on while it runs. An absent one has a negative descriptor. */
enum { OUTPUT, ERRORS, ENDINGS, WAITED_ON };

struct process {
    struct command_run *run;
    pid_t pid;
    struct pollfd channels[WAITED_ON];
    bool is_out_of_reach; /* of our signals, as under sudo */
};

static const unsigned long prctl_controls[CONTROLS] = {
    [CONTROL_STORE_BYPASS] = PR_SPEC_STORE_BYPASS,
    [CONTROL_INDIRECT_BRANCH] = PR_SPEC_INDIRECT_BRANCH};

const char *control_obstacle(enum control control)
{
    int state = prctl(PR_GET_SPECULATION_CTRL, prctl_controls[control], 0UL, 0UL, 0UL);

    if (state < 0 || !((unsigned long)state & PR_SPEC_PRCTL))
        return "this kernel does not let a process set it";
    return (unsigned long)state & PR_SPEC_ENABLE
               ? NULL
               : "it is on already, and exitbench never turns a protection off";
}

double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

double cpu_seconds_of(const struct rusage *usage)
{
    return seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
}

const char *last_words(const struct command_run *run)
{
    const struct tail *tail = run->errors->kept.size ? run->errors : run->output;
    size_t size = tail->kept.size;

    if (!size)
        return "";
    return textf(" It said: %s",
                 text_trim((char *)tail->kept.data + size - LEAST(size, QUOTED_BYTES)));
}

/* Gives false if the pipe had nothing. */
static bool read_into(struct tail *tail, struct pollfd *pipe_end)
{
    struct bytes *kept = &tail->kept;

    if (!kept->data)
        kept->data = allocate(2 * tail->room + CHUNK + 1, 1);
    if (kept->size > 2 * tail->room) {
        memmove(kept->data, kept->data + kept->size - tail->room, tail->room);
        kept->size = tail->room;
    }
    ssize_t got = read(pipe_end->fd, kept->data + kept->size, CHUNK);
    kept->size += (size_t)MOST(got, 0);
    kept->data[kept->size] = '\0';
    if (got == 0) {
        close(pipe_end->fd);
        pipe_end->fd = -1;
    }
    return got > 0;
}

/* Waits until a child ends or writes, or for that long. Gives whether there was output. */
static bool attend(struct process *process, int milliseconds)
{
    struct pollfd *channels = process->channels;
    struct signalfd_siginfo ending;
    bool has_read = false;

    if (poll(channels, WAITED_ON, milliseconds) <= 0)
        return false;
    if (channels[OUTPUT].revents)
        has_read |= read_into(process->run->output, &channels[OUTPUT]);
    if (channels[ERRORS].revents)
        has_read |= read_into(process->run->errors, &channels[ERRORS]);
    if (channels[ENDINGS].revents && read(channels[ENDINGS].fd, &ending, sizeof(ending)) < 0)
        return false;
    return has_read;
}

/* Leaves it a zombie, so that /proc still has it. */
static bool has_ended(pid_t pid)
{
    siginfo_t info = {0};

    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT | WNOHANG) != 0 || info.si_pid;
}

static void await_end(struct process *process, double start)
{
    struct command_run *run = process->run;

    while (!interrupt_pending() && !run->timed_out) {
        attend(process, IDLE_MS);
        if (has_ended(process->pid))
            return;
        run->timed_out = run->time_limit > 0 && seconds_now() > start + run->time_limit;
    }
    kill(process->pid, run->timed_out ? SIGTERM : interrupt_pending());
    double deadline = seconds_now() + GRACE_SECONDS;
    while (seconds_now() < deadline && !has_ended(process->pid))
        attend(process, TICK_MS);
    process->is_out_of_reach = kill(process->pid, SIGKILL) != 0 && !has_ended(process->pid);
}

/* A process may start another at the last moment, so this repeats. False if some remain. */
static bool end_children(void)
{
    for (double deadline = seconds_now() + GRACE_SECONDS; has_living_children();) {
        if (seconds_now() > deadline)
            return false;
        SCOPED(process_states) tree = process_tree(getpid());
        for (size_t i = 1; i < tree.count; i++)
            kill(tree.items[i].pid, SIGKILL);
        usleep(1000 * TICK_MS);
    }
    return true;
}

struct pipes {
    int go[2];      /* it starts the command when we close this */
    int trouble[2]; /* for the errno of a failure to start */
    int output[2], errors[2];
};

static _Noreturn void become(const struct command_run *run, const struct pipes *pipes,
                             const sigset_t *mask)
{
    struct texts words = {0};
    char byte;

    die_with_parent();
    sigprocmask(SIG_SETMASK, mask, NULL);
    close(pipes->go[1]);
    PUSH_ALL(words, run->words);
    PUSH(words, NULL);
    int input = run->input == NO_INPUT ? open("/dev/null", O_RDONLY | O_CLOEXEC) : run->input;
    dup2(input, STDIN_FILENO);
    if (run->output) {
        dup2(pipes->output[1], STDOUT_FILENO);
        dup2(pipes->errors[1], STDERR_FILENO);
    }
    bool is_bound = !run->cpus || !sched_setaffinity(0, sizeof(*run->cpus), run->cpus);
    bool is_set = !run->control || !prctl(PR_SET_SPECULATION_CTRL, prctl_controls[run->control],
                                          PR_SPEC_DISABLE, 0UL, 0UL);
    if (is_bound && is_set && read(pipes->go[0], &byte, 1) == 0)
        execvp(words.items[0], (char *const *)words.items);
    write_all(pipes->trouble[1], &errno, sizeof(errno));
    _exit(127);
}

static const char *remedy_for(const char *name, int start_errno)
{
    if (start_errno == E2BIG)
        return "the command is longer than this system allows, so put it in a script";
    if (start_errno == EINVAL)
        return "this process may not use that CPU, so choose another with --cpu";
    if (strpbrk(name, " |&;<>"))
        return "no shell reads the command, so give its words apart, or use sh -c 'COMMAND'";
    if (strchr(name, '='))
        return "to set a variable, put env in front of it";
    return "check its name and PATH";
}

static int status_of(struct command_run *run, int state, int start_errno)
{
    const char *name = run->words.items[0];

    if (interrupt_pending())
        return FAIL(STATUS_INTERRUPTED, "interrupted");
    if (start_errno)
        return REFUSE("cannot run %s: %s; %s", name, strerror(start_errno),
                      remedy_for(name, start_errno));
    if (run->timed_out)
        return FAILED("%s was stopped after %.0f s", name, run->time_limit);
    if (WIFSIGNALED(state))
        return FAILED("%s died of signal %d (%s)", name, WTERMSIG(state),
                      strsignal(WTERMSIG(state)));
    run->exit_status = WEXITSTATUS(state);
    if (run->exit_status && !run->ignores_failure)
        return FAILED("%s failed with status %d", name, run->exit_status);
    return STATUS_OK;
}

/* What all the children that we have reaped since then used. */
static struct rusage usage_since(const struct rusage *before)
{
    struct rusage usage;

    getrusage(RUSAGE_CHILDREN, &usage);
    timersub(&usage.ru_utime, &before->ru_utime, &usage.ru_utime);
    timersub(&usage.ru_stime, &before->ru_stime, &usage.ru_stime);
    usage.ru_minflt -= before->ru_minflt;
    usage.ru_majflt -= before->ru_majflt;
    usage.ru_nvcsw -= before->ru_nvcsw;
    usage.ru_nivcsw -= before->ru_nivcsw;
    return usage;
}

static int follow(struct process *process, const struct pipes *pipes)
{
    struct command_run *run = process->run;
    int state = 0, start_errno = 0;

    if (run->on_start)
        run->on_start(run->self, process->pid);
    double start = seconds_now();
    close(pipes->go[1]);
    await_end(process, start);
    run->seconds = seconds_now() - start;
    if (run->on_end)
        run->on_end(run->self, process->pid);
    waitpid(process->pid, &state, process->is_out_of_reach ? WNOHANG : 0);
    double deadline = seconds_now() + LINGER_SECONDS;
    while (seconds_now() < deadline && has_living_children()) {
        attend(process, TICK_MS);
        run->seconds = seconds_now() - start;
    }
    run->left_processes = has_living_children();
    if (read(pipes->trouble[0], &start_errno, sizeof(start_errno)) <= 0)
        start_errno = 0;

    int status = status_of(run, state, start_errno);
    if ((status || run->output) && !end_children())
        return FAIL(status ? status : STATUS_FAILED,
                    "%s has processes that exitbench may not end; end them yourself",
                    run->words.items[0]);
    while (attend(process, 0))
        continue;
    return status;
}

int command_run(struct command_run *run)
{
    struct pipes pipes = {.output = {-1, -1}, .errors = {-1, -1}};
    off_t offset = lseek(run->input, 0, SEEK_CUR);
    sigset_t endings, mask;

    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, &mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int ended = signalfd(-1, &endings, SFD_CLOEXEC);
    bool is_ready = ended >= 0 && !pipe2(pipes.go, O_CLOEXEC) && !pipe2(pipes.trouble, O_CLOEXEC);
    if (is_ready && run->output)
        is_ready = !pipe2(pipes.output, O_CLOEXEC) && !pipe2(pipes.errors, O_CLOEXEC);
    pid_t pid = is_ready ? fork() : -1;
    if (pid < 0)
        return FAILED("cannot start a process: %s; raise `ulimit -u` or -n", strerror(errno));
    if (pid == 0)
        become(run, &pipes, &mask);

    struct process process = {
        run,
        pid,
        {{pipes.output[0], POLLIN, 0}, {pipes.errors[0], POLLIN, 0}, {ended, POLLIN, 0}},
        false};
    const int childs_ends[] = {pipes.go[0], pipes.trouble[1], pipes.output[1], pipes.errors[1]};
    for (size_t i = 0; i < COUNT(childs_ends); i++)
        close(childs_ends[i]);
    struct rusage before;
    getrusage(RUSAGE_CHILDREN, &before);
    int status = follow(&process, &pipes);
    run->usage = usage_since(&before);
    close(pipes.trouble[0]);
    for (size_t i = 0; i < WAITED_ON; i++)
        close(process.channels[i].fd);
    if (run->input > 0)
        lseek(run->input, offset, SEEK_SET);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return status;
}
