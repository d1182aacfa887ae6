/* The hot loop with `none` against a bare KVM_RUN loop, taking turns on one vCPU. Prints both. */
#include <stdio.h>
#include <sys/syscall.h>

#include "host-vmm/sites/testbed.h"
#include "tests/support/levels.h"

/* Not libc's ioctl(): its RET mispredicts after an exit, which would raise the floor. */
static inline __attribute__((always_inline)) void run_vcpu(long vcpu)
{
    long number = SYS_ioctl;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(vcpu), "S"((long)KVM_RUN), "d"(0L)
                     : "rcx", "r11", "memory");
}

static double bare_block(int vcpu)
{
    for (int i = 0; i < BLOCK_WARM_UP; i++)
        run_vcpu(vcpu);
    uint64_t start = fenced_tsc();
    for (int i = BLOCK_WARM_UP; i < BLOCK_EXITS; i++)
        run_vcpu(vcpu);
    return (double)(fenced_tsc() - start) / (BLOCK_EXITS - BLOCK_WARM_UP);
}

static int compare(struct error *error)
{
    static struct environment env;
    static struct testbed testbed;
    const struct action none = {.code = sequence_find("none")->code};
    const bool yes = true, no = false;
    struct ledger *ledger = pair_ledger(2048);
    TRY(host_read(&env.host, -1, error));
    TRY(image_open(&env.image, NULL, error));
    env.site = site_find("vmm");
    testbed = (struct testbed){.env = &env,
                               .treatments = &none,
                               .in_play = &yes,
                               .own_guest = &no,
                               .treatment_count = 1,
                               .cpu = env.host.number};
    struct exit_types exits = exit_types_list(&env.image);
    TRY(exit_find(&exits, "outl", &testbed.exit, error));
    TRY(testbed_open(&testbed, error));

    for (int round = 0; round < 2000; round++) {
        struct stamp stamps[BLOCK_EXITS];
        double bare = bare_block(testbed.loop.block.vcpu);
        struct counts counts;
        TRY(testbed_block(&testbed, (struct block_plan){0}, stamps, &counts, error));
        /* A mean, as the bare loop's is. */
        uint32_t span = stamps[BLOCK_EXITS - 1].at - stamps[BLOCK_WARM_UP - 1].at;
        add_round(ledger, bare, (double)span / (BLOCK_EXITS - BLOCK_WARM_UP), STATE_ALL);
    }
    print_control_and_change(ledger);
    return testbed_close(&testbed, error);
}

int main(void)
{
    struct error error;
    return compare(&error) && fprintf(stderr, "%s\n", error.text);
}
