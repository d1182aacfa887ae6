/* The guest's disks: temporary files with known contents. */
#include "bench/qemu/machine/machine.h"

enum { WORDS = IO_BLOCK_SIZE / 8 };

/* Written in full now, so that a full disk shows here and not as a guest's I/O error. */
static bool fill(int fd)
{
    uint64_t words[WORDS];
    io_fill(words, WORDS);
    for (uint64_t block = 0; block < IO_DISK_BLOCKS; block++) {
        words[0] = words[WORDS - 1] = io_tag(block, false);
        if (!write_all(fd, words, sizeof(words)))
            return false;
    }
    return true;
}

int disks_open(struct devices *devices, const struct io_case *what)
{
    signal(SIGXFSZ, SIG_IGN);
    for (uint32_t i = 0; i < what->vcpus; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%s/exitbench-XXXXXX", temporary_folder());
        devices->file[i] = mkstemp(path);
        if (devices->file[i] < 0 || unlink(path) != 0 || !fill(devices->file[i]))
            return FAILED("cannot make a %d MiB disk file in the temporary folder: %s; free some "
                          "space or set TMPDIR",
                          IO_DISK_BLOCKS * IO_BLOCK_SIZE >> 20, strerror(errno));
    }
    return STATUS_OK;
}

int disks_check(const struct devices *devices, const struct io_case *what)
{
    bool writing = same_text(what->workload->name, "disk-write");
    for (uint32_t i = 0; i < what->vcpus; i++) {
        uint64_t words[WORDS];
        bool was_written = false;
        for (uint64_t block = 0; block < IO_DISK_BLOCKS; block++) {
            off_t offset = (off_t)(block * IO_BLOCK_SIZE);
            bool is_whole =
                pread(devices->file[i], words, sizeof(words), offset) == sizeof(words) &&
                io_intact(words, WORDS);
            if (!is_whole ||
                (words[0] != io_tag(block, false) && words[0] != io_tag(block, writing)))
                return FAILED("block %lu of vCPU %u's disk holds wrong data", block, i);
            was_written |= words[0] == io_tag(block, true);
        }
        if (writing && !was_written)
            return FAILED("none of vCPU %u's writes reached its disk file", i);
    }
    return STATUS_OK;
}
