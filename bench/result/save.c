/* Saves through a temporary file and a rename. */
#include "bench/result/save.h"

#include <sys/file.h>

#include "bench/result/convert.h"

#define TEMPORARY_NAME ".exitbench-XXXXXX"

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
    snprintf(target->temporary, sizeof(target->temporary), "%.*s" TEMPORARY_NAME,
             slash ? (int)(slash + 1 - target->path) : 0, target->path);
    return true;
}

int save_check(const char *path)
{
    struct target target;

    if (same_text(path, "-"))
        return REFUSE("it takes a file; for standard output, use --format=json");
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
    return REFUSE("cannot save to %s: %s; name a file in a folder that you can write", path,
                  strerror(errno));
}

static bool write_in_place(struct bytes bytes, const char *path)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    bool is_written = fd >= 0 && write_all(fd, bytes.data, bytes.size);

    return fd >= 0 && close(fd) == 0 && is_written;
}

/* Those of a process that was killed. A writer locks its own before it writes the first byte. */
static void remove_stale_temporaries(const char *template)
{
    size_t folder_length = strlen(template) - strlen(TEMPORARY_NAME);
    const char *folder = textf("%.*s.", (int)folder_length, template);
    struct texts names = folder_names(folder, ".exitbench-??????");

    EACH(name, names) {
        const char *path = textf("%s/%s", folder, name);
        int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

        if (lseek(fd, 0, SEEK_END) > 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            unlink(path);
        close(fd);
    }
}

static bool replace(struct bytes bytes, struct target *target)
{
    remove_stale_temporaries(target->temporary);
    int fd = mkstemp(target->temporary);
    if (fd < 0)
        return false;
    fchmod(fd, target->mode);
    flock(fd, LOCK_EX);
    bool is_saved = write_all(fd, bytes.data, bytes.size) && fsync(fd) == 0 &&
                    rename(target->temporary, target->path) == 0;
    int reason = errno;
    close(fd);
    if (!is_saved)
        unlink(target->temporary);
    errno = reason;
    return is_saved;
}

int bytes_save(struct bytes bytes, const char *path)
{
    struct target target;
    if (find_target(path, &target) &&
        (target.special ? write_in_place(bytes, path) : replace(bytes, &target)))
        return STATUS_OK;
    return FAILED(
        "cannot save to %s: %s. Any earlier file is unchanged; free some space or save elsewhere",
        path, strerror(errno));
}

int result_save(const struct result *result, const char *path)
{
    struct writer record;

    writer_open(&record);
    result_write(result, record.out);
    fclose(record.out); /* and not writer_close(), which would keep so large a text for good */
    int status = bytes_save((struct bytes){(uint8_t *)record.text, record.size}, path);
    free(record.text);
    return status;
}
