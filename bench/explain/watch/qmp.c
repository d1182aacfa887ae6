/* QEMU's own view of KVM's statistics, through each monitor socket that the user names. */
#include <sys/socket.h>
#include <sys/un.h>

#include "bench/explain/watch/watch.h"

#define CAPABILITIES "{\"execute\":\"qmp_capabilities\"}\n"
#define QUERY                                                                                      \
    "{\"execute\":\"query-stats\",\"arguments\":{\"target\":\"vcpu\",\"providers\":[{"             \
    "\"provider\":\"kvm\",\"names\":[\"fpu_reload\",\"exits\",\"host_state_reload\"]}]}}\n"

enum { LINE_LIMIT = 1 << 20 };

struct monitor {
    int fd;
    bool closed; /* by the other end */
    struct watched *vm;
    struct vcpu_list vcpus; /* in its last answer */
    size_t used;
    char buffer[LINE_LIMIT];
};

static LIST(struct monitor *) monitors;

/* Adds what has arrived to the buffer, without waiting. Returns what recv() does. */
static ssize_t receive(struct monitor *monitor)
{
    ssize_t got = recv(monitor->fd, monitor->buffer + monitor->used, LINE_LIMIT - 1 - monitor->used,
                       MSG_DONTWAIT);

    monitor->used += (size_t)MOST(got, 0);
    return got;
}

static void drop_through(struct monitor *monitor, const char *line_end)
{
    monitor->used -= (size_t)(line_end + 1 - monitor->buffer);
    memmove(monitor->buffer, line_end + 1, monitor->used);
}

static int receive_more(struct monitor *monitor, double deadline)
{
    int milliseconds = (int)(1000 * (deadline - seconds_now()));

    if (monitor->used == LINE_LIMIT - 1)
        return REFUSE(
            "it sends lines longer than any of QMP's; name a socket from QEMU's -qmp option");
    if (milliseconds <= 0 || poll(&(struct pollfd){monitor->fd, POLLIN, 0}, 1, milliseconds) == 0)
        return FAILED("it does not answer as QMP in time; a monitor serves one client, so give "
                      "QEMU a spare -qmp socket");
    ssize_t got = receive(monitor);
    monitor->closed = got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN);
    if (monitor->closed)
        return FAILED("it closed the connection; check that QEMU is running, and that this is its "
                      "-qmp socket");
    return STATUS_OK;
}

/* Sends the request, if there is one, and gives the next message that is no event. */
static int ask(struct monitor *monitor, const char *request, const struct watch *watch,
               struct qmp_message *message)
{
    double deadline = seconds_now() + watch->timeout;

    if (request)
        send(monitor->fd, request, strlen(request), MSG_NOSIGNAL | MSG_DONTWAIT);
    do {
        char *end;
        while (!(end = memchr(monitor->buffer, '\n', monitor->used)))
            TRY(receive_more(monitor, deadline));
        *end = '\0';
        monitor->vcpus.count = 0;
        *message = qmp_parse(monitor->buffer, &monitor->vcpus);
        drop_through(monitor, end);
    } while (message->kind == QMP_EVENT);
    if (message->kind == QMP_ERROR)
        return UNAVAILABLE("QEMU refuses (%s); its statistics need QEMU 7.1", message->problem);
    if (message->kind != (request ? QMP_ANSWER : QMP_GREETING))
        return REFUSE("it does not speak QMP; name a socket from QEMU's -qmp option, and not from "
                      "-monitor or -qmp-pretty");
    return STATUS_OK;
}

static int take_count(struct monitor *monitor, const struct watch *watch)
{
    struct qmp_message message;

    TRY(ask(monitor, QUERY, watch, &message));
    if (!monitor->vcpus.count)
        return UNAVAILABLE(
            "that QEMU has no statistics from KVM; it needs -accel kvm, and Linux 5.14");
    watched_vcpus(monitor->vm, &monitor->vcpus, seconds_now());
    return STATUS_OK;
}

static int connect_to(struct monitor *monitor, struct watch *watch, const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct qmp_message message;
    struct ucred peer = {0};

    monitor->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (strlen(path) >= sizeof(address.sun_path))
        return REFUSE("its name passes the limit of %zu bytes; give it from a nearer folder",
                      sizeof(address.sun_path) - 1);
    snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
    if (connect(monitor->fd, (struct sockaddr *)&address, sizeof(address)) != 0)
        return FAIL(errno == EACCES ? STATUS_UNAVAILABLE : STATUS_USAGE,
                    "%s; name a Unix socket that this user may open, from QEMU's -qmp "
                    "unix:PATH,server=on,wait=off",
                    strerror(errno));
    TRY(ask(monitor, NULL, watch, &message));
    TRY(ask(monitor, CAPABILITIES, watch, &message));
    getsockopt(monitor->fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)});
    /* The peer is whoever made the socket listen, so one launcher's VMs would pass for one. */
    if (watch_has(watch, peer.pid, NULL)) {
        PUSH(watch->skipped, file_name(path));
        return STATUS_OK;
    }
    monitor->vm = watched_new(watch, process_name(watch, peer.pid), qmp_source.name);
    monitor->vm->pid = peer.pid;
    return take_count(monitor, watch);
}

static int open_source(struct watch *watch)
{
    EACH_AT(path_at, path, watch->options->sockets) {
        PUSH(monitors, allocate(1, sizeof(struct monitor)));
        int status = connect_to(monitors.items[path_at], watch, path);
        if (status)
            return FAIL(status, "cannot watch %s: %s", path, error_text());
    }
    return STATUS_OK;
}

/* What came unasked must not pass for the answer to the next question. */
static void discard_stale_lines(struct monitor *monitor)
{
    receive(monitor);
    const char *end = memrchr(monitor->buffer, '\n', monitor->used);
    if (end)
        drop_through(monitor, end);
}

static void sample(struct watch *watch)
{
    EACH(monitor, monitors) {
        discard_stale_lines(monitor);
        if (!monitor->vm || monitor->vm->ended || !take_count(monitor, watch))
            continue;
        monitor->vm->trouble = monitor->closed
                                   ? "its monitor closed during the watch"
                                   : textf("the watch of it stopped early: %s", error_text());
        watched_end(monitor->vm, 0, seconds_now());
    }
}

static void close_source(void)
{
    EACH(monitor, monitors) {
        close(monitor->fd);
    }
}

const struct count_source qmp_source = {"qmp", open_source, NULL, sample, close_source};
