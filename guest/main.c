/* Picks the mode from the command line: under our VMM, under QEMU for `vmm io`, or alone. */
#include "guest/guest.h"

struct abi_mailbox mailbox;
_Alignas(4096) uint8_t arena[ARENA_SIZE];
struct sequence_context context;
struct cpu cpu;

void guest_main(uint32_t magic, uintptr_t information)
{
    struct boot_info boot;
    boot_info_read(&boot, magic, information);
    cpu_describe(&cpu, cpuid_native, NULL);
    context.selector = stack_selector();
    mailbox.uses_rdtscp = (cpu.features & FEATURE_RDTSCP) != 0;

    if (option_find(boot.command_line, "exitbench-hosted"))
        hosted_main();
    if (option_find(boot.command_line, "exitbench-io"))
        io_main(boot.command_line);
    standalone_main(&boot);
}
