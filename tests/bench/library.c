/*
 * QEMU's round trip with the library applying `none` against the library passing calls straight
 * through, in alternating slices of one run. Prints the round trip and the difference, in ns.
 */
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/qemu/preload/preload.h"
#include "lib/base/child.h"
#include "lib/method/random.h"
#include "tests/support/levels.h"

enum { RAM = 16 << 20, COUNTER = 0x1000 / 4, KEEP_GOING, EXITS_A_COUNT = 4 };

static double slice(volatile uint32_t *ram)
{
    uint32_t first = ram[COUNTER] + 2;
    while (ram[COUNTER] < first) {
    }
    double start = seconds_now();
    first = ram[COUNTER];
    while (ram[COUNTER] < first + 16) {
    }
    return (seconds_now() - start) * 1e9 / ((ram[COUNTER] - first) * EXITS_A_COUNT);
}

static int compare(void *rom)
{
    struct action none = {.code = sequence_find("none")->code};
    struct preload preload;
    struct ledger *ledger = pair_ledger(2048);
    uint64_t random = 1;
    char memory[128];
    int fd;
    TRY(memory_file(NULL, RAM, &fd));
    TRY(preload_open(&preload, &none, 1, 1));
    volatile uint32_t *ram = mmap(NULL, RAM, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    ram[KEEP_GOING] = 1;
    preload.shared->pair_count = 1;
    snprintf(memory, sizeof(memory),
             "memory-backend-file,id=ram,size=16M,share=on,mem-path=/proc/%d/fd/%d", getpid(), fd);
    preload_export(&preload);
    program_start((const char *[]){"qemu-system-x86_64", "-accel", "kvm", "-cpu", "host",
                                   "-nodefaults", "-display", "none", "-m", "16", "-object", memory,
                                   "-machine", "pc,memory-backend=ram", "-bios", rom, NULL},
                  STDERR_FILENO);

    for (int round = 0; round < 2000; round++) {
        uint32_t order[2];
        double levels[2];
        random_order(&random, order, 2);
        for (size_t i = 0; i < 2; i++) {
            preload.shared->stopped = order[i] == 0;
            levels[order[i]] = slice(ram);
        }
        add_round(ledger, levels[0], levels[1], STATE_ALL);
        child_alive();
    }
    print_control_and_change(ledger);
    return preload_threads(&preload) ? STATUS_OK : FAILED("QEMU did not load the library");
}

int main(int argc, char **argv)
{
    return child_run(&(struct child){
               .what = "QEMU", .job = compare, .argument = argv[argc - 1], .timeout = 10}) &&
           fprintf(stderr, "%s\n", error_text());
}
