/* The hot loop with `none` against a bare KVM_RUN loop, taking turns on one vCPU. Prints both. */
#include <stdio.h>
#include <sys/syscall.h>

#include "host-vmm/kvm/stream.h"
#include "host-vmm/sites/stage.h"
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
    static struct stage stage;
    struct action none = {.code = sequence_find("none")->code};
    const struct abi_exit *exit;
    struct machine machine;
    struct stream stream;
    struct ledger *ledger = pair_ledger(2048);
    uint64_t random = 1;
    TRY(host_read(&setting.host, -1, error));
    TRY(cpu_pin(setting.host.number, error));
    TRY(image_open(&setting.image, NULL, error));
    TRY(image_find_exit(&setting.image, "outl", &exit, error));
    TRY(machine_open(&machine, &setting.image, 0, NULL, error));
    TRY(stage_open(&stage, &none, 1, &setting.host, machine.vcpu.fd, &random, error));
    TRY(stream_begin(&stream, &machine, exit, stage.loops, stage.runs, error));

    for (int round = 0; round < 2000; round++) {
        struct stamp stamps[BLOCK_EXITS];
        double bare = bare_block(machine.vcpu.fd);
        TRY(stream_block(&stream, stage.arms[0], false, stamps, error));
        /* A mean, as the bare loop's is. */
        uint32_t span = stamps[BLOCK_EXITS - 1].at - stamps[BLOCK_WARM_UP - 1].at;
        add_round(ledger, bare, (double)span / (BLOCK_EXITS - BLOCK_WARM_UP), STATE_ALL);
    }
    print_control_and_change(ledger);
    return stream_end(&stream, error);
}

int main(void)
{
    struct error error;
    return compare(&error) && fprintf(stderr, "%s\n", error.text);
}
