/* Reads files of /proc and /sys, or those that stand in for them. */
#include <sys/utsname.h>

#include "host-vmm/host/host.h"

FILE *open_under_root(const struct host *host, const char *path)
{
    return fopen(textf("%s%s", host->root, path), "re");
}

const char *host_line(const struct host *host, const char *path)
{
    return line_after(open_under_root(host, path), "");
}

const char *host_field(const struct host *host, const char *path, const char *key)
{
    FILE *file = open_under_root(host, path);
    const char *value = "";
    char line[8192];
    bool ours = true;

    while (file && !value[0] && fgets(line, sizeof(line), file)) {
        char *rest = line, *name = text_trim(strsep(&rest, ":"));
        uint64_t number;

        if (rest && strcmp(name, "processor") == 0)
            ours = parse_unsigned(text_trim(rest), &number) && number == (uint64_t)host->number;
        else if (rest && ours && strcmp(name, key) == 0)
            value = textf("%s", text_trim(rest));
    }
    if (file)
        fclose(file);
    return value;
}

bool host_has_symbol(const struct host *host, const char *name)
{
    return line_after(open_under_root(host, "/proc/kallsyms"), textf(" %s\n", name)) != NULL;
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
