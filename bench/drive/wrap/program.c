/* Starts the wrapped program and passes signals on to it. */
#include "bench/drive/wrap/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host-vmm/base/files.h"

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

int program_watch(char *const *command, const struct preload *preload, struct collector *collector,
                  int *state, bool *signalled, struct error *error)
{
    sigset_t watched, before;
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    for (size_t i = 0; i < COUNT(forwarded); i++)
        sigaddset(&watched, forwarded[i]);
    sigprocmask(SIG_BLOCK, &watched, &before);
    pid_t pid = start(command, preload, &before);
    int status = pid < 0 ? FAIL(error, STATUS_USAGE, "cannot run %s: %s; check its name and PATH",
                                command[0], strerror(errno))
                         : STATUS_OK;
    while (!status && waitpid(pid, state, WNOHANG) == 0) {
        siginfo_t sent;
        int number = sigtimedwait(&watched, &sent, &(struct timespec){0, DRAIN_EVERY_NS});
        if (number > 0 && number != SIGCHLD) {
            *signalled |= number <= SIGQUIT || number == SIGTERM;
            /* A terminal sends its signals to the whole group, so the program has those already. */
            if (sent.si_code <= 0 && sent.si_pid != pid)
                kill(pid, number);
        }
        collector_drain(collector, preload);
    }
    collector_drain(collector, preload);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return status;
}

void program_explain_silence(const char *name, const struct preload *preload, struct error *error)
{
    char path[PATH_MAX];
    struct stat info;
    const char *cause = "never called KVM_RUN through ioctl(): it may be emulating (give QEMU "
                        "-accel kvm), have ended first, "
                        "gone into the background (-daemonize), or started the VMM statically "
                        "linked or through sudo";
    if (!preload->shared->loads)
        cause =
            program_find(name, path) && stat(path, &info) == 0 && info.st_mode & (S_ISUID | S_ISGID)
                ? "is setuid or setgid, so the loader ignores LD_PRELOAD; wrap the VMM itself, as "
                  "the user that it needs"
                : "did not load the library: it is statically linked or has file capabilities; use "
                  "a dynamically linked build";
    error_set(error, "nothing was measured: %s %s", name, cause);
}
