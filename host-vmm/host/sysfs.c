/* Reads files of /proc and /sys, or those that stand in for them. */
#include <sys/utsname.h>

#include "host-vmm/host/host.h"

FILE *open_under_root(const struct host *host, const char *path)
{
    char full[2 * PATH_MAX];
    snprintf(full, sizeof(full), "%s%s", host->root, path);
    return fopen(full, "re");
}

bool host_line(const struct host *host, char *line, size_t size, const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof(path), format, arguments);
    va_end(arguments);
    FILE *file = open_under_root(host, path);
    bool found = file && fgets(line, (int)size, file);
    line[found ? strcspn(line, "\n") : 0] = '\0';
    if (file)
        fclose(file);
    return found;
}

void host_field(const struct host *host, const char *path, const char *key, char *value,
                size_t size)
{
    char line[8192];
    bool ours = true;
    FILE *file = open_under_root(host, path);
    value[0] = '\0';
    while (file && !value[0] && fgets(line, sizeof(line), file)) {
        char *rest = line, *name = text_trim(strsep(&rest, ":"));
        uint64_t number;
        if (rest && strcmp(name, "processor") == 0)
            ours = parse_unsigned(text_trim(rest), &number) && number == (uint64_t)host->number;
        else if (rest && ours && strcmp(name, key) == 0)
            snprintf(value, size, "%s", text_trim(rest));
    }
    if (file)
        fclose(file);
}

bool host_has_symbol(const struct host *host, const char *name)
{
    FILE *file = open_under_root(host, "/proc/kallsyms");
    const char *ending = textf(" %s\n", name);
    char line[512];
    bool found = false;

    while (file && !found && fgets(line, sizeof(line), file))
        found = ends_with(line, ending);
    if (file)
        fclose(file);
    return found;
}

const char *host_kernel_image(const struct host *host)
{
    struct utsname system;

    uname(&system);
    const char *places[] = {textf("%s/boot/vmlinuz-%s", host->root, system.release),
                            textf("%s/lib/modules/%s/vmlinuz", host->root, system.release)};
    for (size_t i = 0; i < COUNT(places); i++)
        if (access(places[i], F_OK) == 0)
            return places[i];
    return places[0];
}
