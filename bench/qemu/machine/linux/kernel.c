/* Finds the kernel to boot, and its virtio drivers. */
#include <ftw.h>

#include "bench/qemu/machine/linux/guest.h"

/* Offsets in a bzImage, from the kernel's description of its x86 boot protocol. */
enum { MAGIC_AT = 0x202, VERSION_POINTER_AT = 0x20e, POINTER_BASE = 0x200 };
enum { KERNEL_LIMIT_MIB = 256, OPEN_FOLDERS = 16 };

static const char *release_of(const struct bytes *image)
{
    uint16_t pointer;

    if (image->size < VERSION_POINTER_AT + sizeof(pointer) ||
        memcmp(image->data + MAGIC_AT, "HdrS", 4) != 0)
        return NULL;
    memcpy(&pointer, image->data + VERSION_POINTER_AT, sizeof(pointer));
    const char *text =
        (const char *)image->data + LEAST(image->size, (size_t)pointer + POINTER_BASE);
    return textf("%.*s", (int)LEAST(strcspn(text, " /"), NAME_MAX), text);
}

/* Beside the kernel, as in an unpacked package, or else among the installed ones. */
static const char *modules_of(const struct linux_guest *guest)
{
    const char *slash = strrchr(guest->kernel, '/');
    const char *above =
        textf("%.*s..", slash ? (int)(slash + 1 - guest->kernel) : 0, guest->kernel);
    const char *tops[] = {above, textf("%s/usr", above), "", "/usr"};

    for (size_t i = 0; i < COUNT(tops) && guest->release[0]; i++) {
        const char *folder = textf("%s/lib/modules/%s", tops[i], guest->release);

        if (access(folder, R_OK | X_OK) == 0)
            return folder;
    }
    return NULL;
}

static struct texts found; /* nftw() passes nothing to its visitor */

static int visit(const char *path, UNUSED const struct stat *info, int kind, struct FTW *place)
{
    static const char *const drivers[] = {"virtio",
                                          "virtio_ring",
                                          "virtio_pci",
                                          "virtio_pci_modern_dev",
                                          "virtio_pci_legacy_dev",
                                          "virtio_console",
                                          "virtio_blk",
                                          "virtio_net",
                                          "net_failover",
                                          "failover",
                                          "dimlib",
                                          NULL};
    const char *name = path + place->base, *suffix = strstr(name, ".ko");

    if (kind == FTW_F && suffix &&
        is_one_of(suffix, (const char *[]){".ko", ".ko.xz", ".ko.zst", ".ko.gz", NULL}) &&
        is_one_of(textf("%.*s", (int)(suffix - name), name), drivers))
        PUSH(found, textf("%s", path));
    return 0;
}

int kernel_find(struct linux_guest *guest, const struct host *host, const char *kernel,
                const char *modules)
{
    SCOPED(bytes) image = {0};

    guest->kernel = kernel ? kernel : host_kernel_image(host);
    if (access(guest->kernel, R_OK) != 0)
        return FAIL(kernel && errno == ENOENT ? STATUS_USAGE : STATUS_UNAVAILABLE,
                    "cannot read the kernel %s: %s; run as root, or give --kernel a vmlinuz that "
                    "you can read",
                    guest->kernel, strerror(errno));
    TRY(regular_file_read(guest->kernel, KERNEL_LIMIT_MIB, &image));
    guest->release = release_of(&image);
    if (!guest->release)
        return REFUSE("%s is not a bootable x86 kernel; give --kernel a vmlinuz or a bzImage",
                      guest->kernel);
    if (modules && access(textf("%s/.", modules), R_OK | X_OK) != 0)
        return REFUSE("cannot read %s: %s; give --modules the folder of the kernel's modules",
                      modules, strerror(errno));
    const char *folder = modules ? modules : modules_of(guest);
    if (folder)
        nftw(textf("%s/", folder), visit, OPEN_FOLDERS, FTW_PHYS);
    guest->drivers = found;
    return STATUS_OK;
}
