/* Starts a command, waits for it, and ends what a failed or interrupted one leaves. */
#include "bench/sources/program/run.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/child.h"
#include "lib/base/files.h"

enum { GRACE_MICROSECONDS = 1000000, POLL_MICROSECONDS = 10000 };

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

double cpu_seconds_of(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

struct series threads_of(pid_t pid)
{
    struct series threads = {0};
    glob_t found = {0};

    glob(textf("/proc/%d/task/*", pid), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        PUSH(threads, strtod(basename(found.gl_pathv[i]), NULL));
    globfree(&found);
    return threads;
}

/* By each process's parent, since not every kernel lists a task's children. */
struct series children_of(pid_t pid)
{
    struct series children = {0};
    glob_t found = {0};

    glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        SCOPED_MEMORY struct bytes text = {0};
        const char *name_end = file_read(found.gl_pathv[i], 1, &text, &(struct error){0})
                                   ? NULL
                                   : strrchr((char *)text.data, ')');
        if (name_end && strtol(name_end + strlen(") S"), NULL, 10) == pid)
            PUSH(children, strtod((char *)text.data, NULL));
    }
    globfree(&found);
    return children;
}

/* As subreaper we inherit each level of the command's processes in turn. */
static void end_children(void)
{
    while (waitpid(-1, NULL, WNOHANG) >= 0) {
        SCOPED struct series children = children_of(getpid());
        EACH(child, children) {
            kill((pid_t)child, SIGKILL);
        }
        usleep(POLL_MICROSECONDS);
    }
}

/* It waits for the end of the first pipe, and reports a failure to start through the second. */
static _Noreturn void become(const struct command_run *run, const int go[2], int trouble)
{
    char byte;

    die_with_parent();
    close(go[1]);
    if (run->output > 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(run->output, STDOUT_FILENO);
        dup2(run->errors, STDERR_FILENO);
    }
    bool is_set = !run->control || !prctl(PR_SET_SPECULATION_CTRL, prctl_controls[run->control],
                                          PR_SPEC_DISABLE, 0UL, 0UL);
    if (is_set && read(go[0], &byte, 1) == 0)
        execvp(run->words[0], (char *const *)run->words);
    write_all(trouble, &errno, sizeof(errno));
    _exit(127);
}

/* Leaves it a zombie. After an interrupt it gets the signal, and a moment to end by itself. */
static void await_end(pid_t pid)
{
    siginfo_t info = {0};

    while (!interrupt_pending())
        if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT) == 0)
            return;
    kill(pid, interrupt_pending());
    for (int waited = 0; waited < GRACE_MICROSECONDS && !info.si_pid; waited += POLL_MICROSECONDS) {
        usleep(POLL_MICROSECONDS);
        waitid(P_PID, (id_t)pid, &info, WEXITED | WNOWAIT | WNOHANG);
    }
    kill(pid, SIGKILL);
}

static int status_of(const struct command_run *run, int state, int start_errno, struct error *error)
{
    const char *name = run->words[0];

    if (interrupt_pending())
        return FAIL(error, STATUS_INTERRUPTED, "interrupted");
    if (start_errno)
        return FAIL(error, STATUS_USAGE, "cannot run %s: %s; check its name and PATH", name,
                    strerror(start_errno));
    if (WIFSIGNALED(state))
        return FAIL(error, STATUS_FAILED, "%s died of signal %d (%s)", name, WTERMSIG(state),
                    strsignal(WTERMSIG(state)));
    return state ? FAIL(error, STATUS_FAILED, "%s failed with status %d", name, WEXITSTATUS(state))
                 : STATUS_OK;
}

int command_run(struct command_run *run, struct error *error)
{
    int go[2], trouble[2], state = 0, start_errno = 0;

    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = pipe2(go, O_CLOEXEC) || pipe2(trouble, O_CLOEXEC) ? -1 : fork();
    if (pid < 0)
        return FAIL(error, STATUS_FAILED, "cannot start a process: %s; raise `ulimit -u` or -n",
                    strerror(errno));
    if (pid == 0)
        become(run, go, trouble[1]);
    close(trouble[1]);
    if (run->on_start)
        run->on_start(run->self, pid);
    double start = seconds_now();
    close(go[1]);
    await_end(pid);
    run->seconds = seconds_now() - start;
    if (run->on_end)
        run->on_end(run->self, pid);
    wait4(pid, &state, 0, &run->usage);
    if (read(trouble[0], &start_errno, sizeof(start_errno)) <= 0)
        start_errno = 0;
    close(trouble[0]);
    close(go[0]);

    run->left_processes = waitpid(-1, NULL, WNOHANG) >= 0;
    int status = status_of(run, state, start_errno, error);
    if (status)
        end_children();
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    return status;
}
