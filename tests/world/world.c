/* The settings, the clock and chance. seed=N picks the random stream. */
#include "tests/world/world.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/method/random.h"

static struct world *state;
static const char *lists[2];

static __attribute__((constructor)) void open_world(void)
{
    const char *path = getenv("WORLD_STATE");
    int fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;

    lists[0] = getenv("WORLD");
    lists[1] = getenv("SIDE");
    if (path && ftruncate(fd, sizeof(*state)) != 0)
        abort();
    state = mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE,
                 MAP_SHARED | (path ? 0 : MAP_ANONYMOUS), fd, 0);
    if (!state->random)
        state->random = (uint64_t)setting("seed", 1);
    close(fd);
}

struct world *world(void)
{
    return state;
}

const char *setting_text(const char *name)
{
    const char *found = NULL;
    size_t length = strlen(name);

    for (size_t i = 0; i < COUNT(lists); i++) {
        for (const char *word = lists[i]; word && *word; word += strspn(word, " ")) {
            if (strncmp(word, name, length) == 0 && word[length] == '=')
                found = word + length + 1;
            word += strcspn(word, " ");
        }
    }
    return found;
}

double setting(const char *name, double otherwise)
{
    const char *text = setting_text(name);

    if (text && !strchr("-.0123456789", *text))
        abort();
    return text ? strtod(text, NULL) : otherwise;
}

double uniform(void)
{
    return ((double)(random_next(&state->random) >> 11) + 0.5) / (double)BIT(53);
}

double normal(void)
{
    double radius = sqrt(-2 * log(uniform()));

    return radius * cos(2 * M_PI * uniform());
}

bool is_during(const char *name)
{
    for (char *rest = (char *)setting_text(name); rest;) {
        double from = strtod(rest, &rest);
        double to = strtod(rest + 1, &rest);

        if (state->seconds >= from && state->seconds < to)
            return true;
        rest = *rest == ',' ? rest + 1 : NULL;
    }
    return false;
}

WRAPPED(double, seconds_now, void)
{
    state->seconds += 1e-6;
    return state->seconds;
}

WRAPPED(int, usleep, useconds_t microseconds)
{
    state->seconds += microseconds / 1e6;
    return 0;
}

/* With no descriptor it is a sleep. */
int __real_poll(struct pollfd *fds, nfds_t count, int milliseconds);
WRAPPED(int, poll, struct pollfd *fds, nfds_t count, int milliseconds)
{
    if (count)
        return __real_poll(fds, count, milliseconds);
    state->seconds += milliseconds / 1e3;
    return 0;
}
