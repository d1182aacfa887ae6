/* Starts the wrapped program and passes signals on to it. */
#include <sys/wait.h>

#include "bench/cli/progress.h"
#include "bench/qemu/wrap/wrap.h"

#define START_SECONDS 2.0 /* for what the command left behind to start a vCPU */
#define STOP_SECONDS 0.5  /* for it to act on the signal that we got too */

enum { DRAIN_EVERY_NS = 10 * 1000 * 1000 };

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

/* Returns its id, or -1 with errno saying why it could not start. */
static pid_t start(char *const *command, const struct preload *preload, const sigset_t *mask)
{
    int ends[2], reason = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t pid = fork();
    if (pid == 0) {
        preload_export(preload);
        sigprocmask(SIG_SETMASK, mask, NULL);
        execvp(command[0], command);
        write_all(ends[1], &errno, sizeof(errno));
        _exit(127);
    }
    reason = errno;
    close(ends[1]);
    if (pid > 0 && read(ends[0], &reason, sizeof(reason)) > 0) {
        waitpid(pid, NULL, 0);
        pid = -1;
    }
    close(ends[0]);
    errno = reason;
    return pid;
}

/* A vCPU thread that is still running, or 0. The library's list is only ever read. */
static pid_t running_vcpu(const struct preload *preload)
{
    for (size_t i = 0; i < preload_threads(preload); i++) {
        pid_t thread = preload->shared->threads[i].id;
        /* A zombie has no program. */
        if (thread > 0 && access(textf("/proc/%d/exe", thread), F_OK) == 0)
            return thread;
    }
    return 0;
}

static bool is_stop_signal(int number)
{
    return (number > 0 && number <= SIGQUIT) || number == SIGTERM;
}

/* A VMM may go into the background, or outlive the shell that started it. */
static void follow(const sigset_t *watched, const struct preload *preload,
                   struct collector *collector, struct ending *ending)
{
    double start = seconds_now(), timeout = ending->signalled ? STOP_SECONDS : INFINITY;

    while (has_living_children() && seconds_now() - start < timeout) {
        ending->left_running = running_vcpu(preload);
        if (!ending->left_running &&
            (preload_threads(preload) || seconds_now() - start > START_SECONDS))
            break;
        if (ending->left_running && !ending->followed && !ending->signalled) {
            progress_note("the command has ended and its VMM has not; measuring on until that "
                          "ends, or Ctrl-C");
            ending->followed = true;
        }
        if (is_stop_signal(sigtimedwait(watched, NULL, &(struct timespec){0, DRAIN_EVERY_NS}))) {
            ending->signalled = true;
            timeout = fmin(timeout, seconds_now() - start + STOP_SECONDS);
        }
        collector_drain(collector, preload);
    }
    ending->left_running = running_vcpu(preload);
}

int program_watch(char *const *command, const struct preload *preload, struct collector *collector,
                  struct ending *ending)
{
    sigset_t watched, before;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&watched, forwarded[i]);
    sigprocmask(SIG_BLOCK, &watched, &before);
    prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);
    pid_t pid = start(command, preload, &before);
    int status =
        pid < 0 ? REFUSE("cannot run %s: %s; check its name and PATH", command[0], strerror(errno))
                : STATUS_OK;
    while (!status && waitpid(pid, &ending->state, WNOHANG) == 0) {
        siginfo_t sent;
        int number = sigtimedwait(&watched, &sent, &(struct timespec){0, DRAIN_EVERY_NS});
        if (number > 0 && number != SIGCHLD) {
            ending->signalled |= is_stop_signal(number);
            /* A terminal sends its signals to the whole group, so the program has those already. */
            if (sent.si_code <= 0 && sent.si_pid != pid)
                kill(pid, number);
        }
        collector_drain(collector, preload);
    }
    if (!status)
        follow(&watched, preload, collector, ending);
    collector_drain(collector, preload);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

const char *program_why_silent(const char *name, const struct preload *preload)
{
    const char *path = program_find(name);
    struct stat info;
    if (preload->shared->loads)
        return "never called KVM_RUN through ioctl(): it may be emulating (give QEMU -accel kvm), "
               "have ended first, or started the VMM statically linked or through sudo";
    if (path && stat(path, &info) == 0 && info.st_mode & (S_ISUID | S_ISGID))
        return "is setuid or setgid, so the loader ignores LD_PRELOAD; wrap the VMM itself, as the "
               "user that it needs";
    return "did not load the library: it is statically linked or has file capabilities; use a "
           "dynamically linked build";
}
