; Two vCPUs pass a turn to and fro, and each waits for it in a PAUSE loop.
%include "guest/exits/exit.inc"

%macro EXIT_ONCE 0
    mov eax, [passes]
    inc eax
    mov [passes], eax
%%wait:
    pause
    cmp eax, [mailbox + abi_mailbox.peer_turns]
    jne %%wait
%endmacro

section .bss align=64
passes: resb 64

section .text
take_turns:
    pause
    mov eax, [passes]
    cmp eax, [mailbox + abi_mailbox.peer_turns]
    je take_turns
    inc qword [mailbox + abi_mailbox.peer_turns]
    jmp take_turns

%assign TRAITS EXIT_PEER_TURNS
%define PEER take_turns
%define EXITLESS "unless a wait outlasts the window of pause-loop exiting"
EXIT "ple-round-robin", "", "a turn passed between two spinning vCPUs", \
    EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
