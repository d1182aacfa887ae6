/* The guest's three modes, and the state that they share. */
#pragma once

#include "guest/abi.h"
#include "guest/platform/platform.h"

extern struct abi_mailbox mailbox;
extern uint8_t arena[ARENA_SIZE];
extern struct sequence_context context;
extern struct cpu cpu;
extern const struct abi_exit exits_start[], exits_end[];

/* Called from boot/entry.asm. */
_Noreturn void guest_main(uint32_t magic, uintptr_t information);

_Noreturn void hosted_main(void);
_Noreturn void io_main(const char *command_line);
_Noreturn void standalone_main(const struct boot_info *boot);

/* Makes each hypercall instruction that of this CPU's vendor. */
void hypercalls_patch(void);
/* Carries out the mailbox's command and sets its status. */
void command_run(void);
