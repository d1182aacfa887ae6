/* The hot loop with `none` against a bare KVM_RUN loop, taking turns on one vCPU. Prints both. */
#include <stdio.h>
#include <sys/syscall.h>

#include "host-vmm/sites/rig.h"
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
    static struct setting setting;
    static struct rig rig;
    const struct action none = {.code = sequence_find("none")->code};
    const bool yes = true, no = false;
    struct ledger *ledger = pair_ledger(2048);
    TRY(host_read(&setting.host, -1, error));
    TRY(image_open(&setting.image, NULL, error));
    setting.site = site_find("vmm");
    rig = (struct rig){.setting = &setting,
                       .cells = &none,
                       .in_play = &yes,
                       .own_guest = &no,
                       .cell_count = 1,
                       .cpu = setting.host.number};
    struct exit_types exits = exit_types_list(&setting.image);
    TRY(exit_find(&exits, "outl", &rig.exit, error));
    TRY(rig_open(&rig, error));

    for (int round = 0; round < 2000; round++) {
        struct stamp stamps[BLOCK_EXITS];
        double bare = bare_block(rig.loop.block.vcpu);
        struct counts counts;
        TRY(rig_block(&rig, (struct turn){0}, stamps, &counts, error));
        /* A mean, as the bare loop's is. */
        uint32_t span = stamps[BLOCK_EXITS - 1].at - stamps[BLOCK_WARM_UP - 1].at;
        add_round(ledger, bare, (double)span / (BLOCK_EXITS - BLOCK_WARM_UP), STATE_ALL);
    }
    print_control_and_change(ledger);
    return rig_close(&rig, error);
}

int main(void)
{
    struct error error;
    return compare(&error) && fprintf(stderr, "%s\n", error.text);
}
