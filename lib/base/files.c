/* Whole-file reads with a limit, and files that live only in memory. */
#include <dirent.h>
#include <fnmatch.h>
#include <sys/mman.h>

#include "lib/base/base.h"

static struct stat reserved;

void file_reserve(const char *path)
{
    if (stat(path, &reserved) != 0 || !S_ISREG(reserved.st_mode))
        reserved = (struct stat){0};
}

const char *file_name(const char *path)
{
    const char *own = basename(path);
    size_t ordinal = ordinal_in(own, path);

    return ordinal > 1 ? textf("%s (%zu)", own, ordinal) : textf("%s", own);
}

/* Returns 0 or an errno. */
static int read_up_to(int fd, size_t limit, struct bytes *bytes)
{
    struct stat info;
    if (fstat(fd, &info) != 0)
        return errno;
    if ((uint64_t)info.st_size > limit)
        return EFBIG;
    /* A pipe, or a file of /proc, has no size. */
    size_t room = info.st_size ? (size_t)info.st_size + 1 : BUFSIZ;
    bytes->data = allocate(room + 1, 1);
    while (bytes->size <= limit) {
        if (bytes->size == room) {
            room *= 2;
            bytes->data = reallocate(bytes->data, room + 1);
        }
        ssize_t got = read(fd, bytes->data + bytes->size, room - bytes->size);
        if (got < 0)
            return errno;
        if (got == 0) {
            bytes->data[bytes->size] = '\0';
            return 0;
        }
        bytes->size += (size_t)got;
    }
    return EFBIG;
}

int file_read(const char *path, size_t limit_mib, struct bytes *bytes)
{
    struct stat info;

    *bytes = (struct bytes){0};
    if (reserved.st_ino && stat(path, &info) == 0 && info.st_ino == reserved.st_ino &&
        info.st_dev == reserved.st_dev)
        return REFUSE("--save would overwrite the input %s; give it another name", path);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return REFUSE("cannot open %s: %s; check the name and its permissions", path,
                      strerror(errno));
    int problem = read_up_to(fd, limit_mib << 20, bytes);
    close(fd);
    if (!problem && bytes->size)
        return STATUS_OK;
    release(bytes->data);
    *bytes = (struct bytes){0};
    if (problem == EISDIR)
        return REFUSE("%s is a directory; name a file in it", path);
    if (problem == EFBIG)
        return REFUSE("%s is larger than the limit of %zu MiB; check that it is the right file",
                      path, limit_mib);
    if (problem)
        return REFUSE("cannot read %s: %s", path, strerror(problem));
    return REFUSE("%s is empty; make or copy it again", path);
}

int regular_file_read(const char *path, size_t limit_mib, struct bytes *bytes)
{
    struct stat info;

    if (stat(path, &info) == 0 && (S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)))
        return REFUSE("%s is a FIFO, pipe or socket; give a regular file", path);
    return file_read(path, limit_mib, bytes);
}

bool write_all(int fd, const void *data, size_t size)
{
    for (const uint8_t *next = data; size;) {
        ssize_t written = write(fd, next, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        next += written;
        size -= (size_t)written;
    }
    return true;
}

int memory_file(const void *data, size_t size, int *fd)
{
    *fd = memfd_create("exitbench", MFD_CLOEXEC);
    if (*fd >= 0 && (data ? write_all(*fd, data, size) : ftruncate(*fd, (off_t)size) == 0))
        return STATUS_OK;
    error_set("cannot make a file of %zu bytes in memory: %s; check free memory, `ulimit -f` and "
              "`ulimit -n`",
              size, strerror(errno));
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    return STATUS_FAILED;
}

const char *temporary_folder(void)
{
    return or_else(getenv("TMPDIR"), "/tmp");
}

const char *program_find(const char *name)
{
    const char *folders = getenv("PATH");

    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? name : NULL;
    for (folders = folders ? folders : "/usr/bin:/bin"; *folders;) {
        size_t length = strcspn(folders, ":");
        const char *path = textf("%.*s/%s", (int)length, folders, name);

        if (access(path, X_OK) == 0)
            return path;
        folders += folders[length] == ':' ? length + 1 : length;
    }
    return NULL;
}

const char *line_after(FILE *file, const char *label)
{
    static char line[1 << 16];
    const char *found = NULL;

    if (!file)
        return NULL;
    while (!found && fgets(line, sizeof(line), file))
        found = strstr(line, label);
    fclose(file);
    if (!found)
        return NULL;
    found += strlen(label);
    return textf("%.*s", (int)strcspn(found, "\n"), found);
}

struct texts folder_names(const char *folder, const char *pattern)
{
    struct texts names = {0};
    DIR *entries = opendir(folder);

    if (!entries)
        return names;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            PUSH(names, textf("%s", entry->d_name));
    closedir(entries);
    texts_sort(&names);
    return names;
}
