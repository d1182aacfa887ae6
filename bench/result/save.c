/* Saves through a temporary file and a rename. */
#include "bench/result/save.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench/result/convert.h"

struct target {
    char path[PATH_MAX], temporary[PATH_MAX + 32];
    bool special; /* a device or pipe, which must be written in place */
    mode_t mode;
};

void result_write(const struct result *result, FILE *out)
{
    json_auto_t *record = result_to_json(result);
    json_dumpf(record, out, JSON_INDENT(1) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
}

/* To the file that a dangling link names. */
static void follow_links(char path[PATH_MAX])
{
    enum { MOST_LINKS = 40 };
    char link[PATH_MAX];
    ssize_t length;

    for (int i = 0; i < MOST_LINKS && (length = readlink(path, link, sizeof(link))) > 0; i++) {
        const char *slash = link[0] == '/' ? NULL : strrchr(path, '/');
        snprintf(path, PATH_MAX, "%s",
                 textf("%.*s%.*s", slash ? (int)(slash + 1 - path) : 0, path, (int)length, link));
    }
}

/* Leaves the reason in errno when it fails. */
static bool find_target(const char *path, struct target *target)
{
    struct stat info;
    mode_t mask = umask(0);
    umask(mask);
    *target = (struct target){.mode = 0666 & ~mask};
    snprintf(target->path, sizeof(target->path), "%s", path);
    if (stat(path, &info) == 0) {
        errno = EISDIR;
        if (S_ISDIR(info.st_mode) || access(path, W_OK) != 0)
            return false;
        target->special = !S_ISREG(info.st_mode);
        target->mode = info.st_mode & 0777;
        /* Replace what a symbolic link points to, and not the link. */
        if (!target->special && !realpath(path, target->path))
            return false;
    } else if (errno == ENOENT) {
        follow_links(target->path);
    } else {
        return false;
    }
    const char *slash = strrchr(target->path, '/');
    snprintf(target->temporary, sizeof(target->temporary), "%.*s.exitbench-XXXXXX",
             slash ? (int)(slash + 1 - target->path) : 0, target->path);
    return true;
}

int save_check(const char *path, struct error *error)
{
    struct target target;

    if (same_text(path, "-"))
        return FAIL(error, STATUS_USAGE,
                    "--save takes a file; for standard output, use --format=json");
    if (find_target(path, &target)) {
        if (target.special)
            return STATUS_OK;
        int fd = mkstemp(target.temporary);
        if (fd >= 0) {
            close(fd);
            unlink(target.temporary);
            return STATUS_OK;
        }
    }
    return FAIL(error, STATUS_USAGE,
                "cannot save to %s: %s; give --save a file in a folder that you can write", path,
                strerror(errno));
}

static bool write_and_close(struct bytes bytes, FILE *file, bool sync)
{
    if (!file)
        return false;
    fwrite(bytes.data, 1, bytes.size, file);
    bool written = fflush(file) == 0 && !ferror(file) && (!sync || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

static bool replace(struct bytes bytes, struct target *target)
{
    int fd = mkstemp(target->temporary);
    if (fd < 0)
        return false;
    fchmod(fd, target->mode);
    if (write_and_close(bytes, fdopen(fd, "w"), true) &&
        rename(target->temporary, target->path) == 0)
        return true;
    int reason = errno;
    unlink(target->temporary);
    errno = reason;
    return false;
}

int bytes_save(struct bytes bytes, const char *path, struct error *error)
{
    struct target target;
    if (find_target(path, &target) &&
        (target.special ? write_and_close(bytes, fopen(path, "we"), false)
                        : replace(bytes, &target)))
        return STATUS_OK;
    return FAIL(
        error, STATUS_FAILED,
        "cannot save to %s: %s. Any earlier file is unchanged; free some space or save elsewhere",
        path, strerror(errno));
}

int result_save(const struct result *result, const char *path, struct error *error)
{
    SCOPED_MEMORY char *text = NULL;
    size_t size;
    FILE *memory = allocated(open_memstream(&text, &size));

    result_write(result, memory);
    fclose(memory);
    return bytes_save((struct bytes){(uint8_t *)text, size}, path, error);
}
