/* Packs this machine's programs, their libraries and the kernel's drivers into a cpio. */
#include <sys/wait.h>

#include "bench/qemu/machine/linux/guest.h"

enum { FILE_LIMIT_MIB = 512, ALIGNMENT = 4 };

/* embedded.asm */
extern const uint8_t linux_init[], linux_init_end[];

struct archive {
    FILE *out;
    struct texts names;
};

static void pad(FILE *out)
{
    while (ftell(out) % ALIGNMENT)
        fputc(0, out);
}

/* In the "newc" format, which is the one that the kernel unpacks. */
static void add_entry(struct archive *archive, const char *name, unsigned mode, const void *data,
                      size_t size)
{
    if (texts_have(&archive->names, name))
        return;
    PUSH(archive->names, name);
    fprintf(archive->out, "070701%08zx%08x%016x%08x%08x%08zx%032x%08zx%08x%s%c",
            archive->names.count, mode, 0, 1, 0, size, 0, strlen(name) + 1, 0, name, 0);
    pad(archive->out);
    fwrite(data, 1, size, archive->out);
    pad(archive->out);
}

static void add_folder(struct archive *archive, const char *name)
{
    add_entry(archive, name, S_IFDIR | 0755, "", 0);
}

static int add_file(struct archive *archive, const char *name, const char *path)
{
    SCOPED(bytes) file = {0};

    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        add_folder(archive, textf("%.*s", (int)(slash - name), name));
    if (regular_file_read(path, FILE_LIMIT_MIB, &file))
        return STATUS_UNAVAILABLE;
    add_entry(archive, name, S_IFREG | 0755, file.data, file.size);
    return STATUS_OK;
}

/* glibc loads it only when a thread is cancelled, as iperf3 does from 3.16, so it is not listed. */
static int add_unwinder(struct archive *archive, const char *libc)
{
    const char *path = textf("%.*s/libgcc_s.so.1", (int)(strrchr(libc, '/') - libc), libc);

    return access(path, R_OK) == 0 ? add_file(archive, "lib/libgcc_s.so.1", path) : STATUS_OK;
}

/*
 * The loader lists "NAME => PATH (ADDRESS)", and itself as "PATH (ADDRESS)". A static program lists
 * nothing.
 */
static int add_libraries(struct archive *archive, const char *program)
{
    char listing[1 << 16], *rest = listing;

    setenv("LD_TRACE_LOADED_OBJECTS", "1", 1);
    QUIETLY(program_run((const char *[]){program, "--help", NULL}, listing, sizeof(listing)));
    unsetenv("LD_TRACE_LOADED_OBJECTS");
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *address = strstr(line, " (0x"), *arrow = strstr(line, " => "),
             *name = text_trim(line);

        if (!address)
            continue;
        *address = '\0';
        if (arrow)
            *arrow = '\0';
        const char *path = arrow ? arrow + strlen(" => ") : name;
        if (path[0] == '/')
            TRY(add_file(archive, name[0] == '/' ? textf("%s", name + 1) : textf("lib/%s", name),
                         path));
        if (same_text(name, "libc.so.6"))
            TRY(add_unwinder(archive, path));
    }
    return STATUS_OK;
}

static int add_program(struct archive *archive, const char *name)
{
    const char *path = program_find(name);

    if (!path)
        return UNAVAILABLE(
            "cannot find %s, which the Linux guest runs; install the package of that name", name);
    TRY(add_file(archive, textf("bin/%s", name), path));
    return add_libraries(archive, path);
}

static int add_driver(struct archive *archive, const char *path)
{
    const char *name = textf("modules%s", strrchr(path, '/')), *tool = "gzip";
    int fd, state = 0;

    if (ends_with(path, ".ko"))
        return add_file(archive, name, path);
    if (!ends_with(path, ".gz"))
        tool = ends_with(path, ".xz") ? "xz" : "zstd";
    TRY(memory_file(NULL, 0, &fd));
    pid_t pid = program_start((const char *[]){tool, "-dc", "--", path, NULL}, fd);
    bool unpacked = pid > 0 && waitpid(pid, &state, 0) == pid && state == 0;
    int status =
        unpacked ? add_file(archive, textf("%.*s", (int)(strrchr(name, '.') - name), name),
                            textf("/proc/self/fd/%d", fd))
                 : UNAVAILABLE("cannot unpack %s; install %s, and check that you may read the file",
                               path, tool);
    close(fd);
    return status;
}

static int add_contents(struct archive *archive, const struct linux_guest *guest,
                        const char *program)
{
    static const char *const folders[] = {"dev", "proc", "sys", "tmp", "modules"};

    for (size_t i = 0; i < COUNT(folders); i++)
        add_folder(archive, folders[i]);
    add_entry(archive, "init", S_IFREG | 0755, linux_init, (size_t)(linux_init_end - linux_init));
    TRY(add_program(archive, "busybox"));
    TRY(add_program(archive, program));
    EACH(path, guest->drivers) {
        TRY(add_driver(archive, path));
    }
    add_entry(archive, "TRAILER!!!", 0, "", 0);
    if (fflush(archive->out) != 0 || ferror(archive->out))
        return FAILED("cannot write the initramfs: %s; free some memory", strerror(errno));
    return STATUS_OK;
}

int initramfs_provide(struct linux_guest *guest, const struct workload *workload)
{
    bool for_disk = workload->device == DEVICE_DISK;
    int *fd = for_disk ? &guest->for_disk : &guest->for_network;

    if (*fd)
        return STATUS_OK;
    TRY(inherited_file(NULL, 0, fd));
    struct archive archive = {.out = allocated(fdopen(dup(*fd), "w"))};
    int status = add_contents(&archive, guest, for_disk ? "fio" : "iperf3");

    fclose(archive.out);
    return status;
}
