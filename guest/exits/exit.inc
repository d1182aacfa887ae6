; Builds an exit's descriptor (struct abi_exit) and its loops. The file first defines EXIT_ONCE,
; the exit itself, and if it needs one SET_UP, which loads the registers that survive the exit.
%include "asm/routine.inc"
%include "guest/offsets.inc"

extern mailbox, context, cpu

; A file sets those that apply to it.
%assign CAUSE 0                 ; if the host site can serve the exit
%assign TRAITS 0
%define PREPARE 0
%define PEER 0
%define NEEDS ""
%define EXITLESS ""

; Faults unless CPUID gave the guest these features. A KVM that ignores unknown MSRs would not.
%macro REQUIRE 1
    mov eax, [cpu + cpu.features]
    not eax
    test eax, %1
    jz %%present
    ud2
%%present:
%endmacro

%macro SET_UP_IF_ANY 0
%ifmacro SET_UP
    SET_UP
%elifdef SET_UP
    SET_UP
%endif
%endmacro

; For an instruction that needs %1, which the features %2 announce.
%macro TRY_FIRST 1-2 0
%define NEEDS %1
%define PREPARE try_once
section .text
try_once:
    REQUIRE %2
    SET_UP_IF_ANY
    EXIT_ONCE
    ret
%endmacro

; VMCALL, which the guest turns into VMMCALL at boot on AMD.
%macro HYPERCALL 0
    vmcall
%%end:
section .hypercalls progbits alloc align=4
    dd %%end - 1
section .text
%endmacro

; void loop(struct sequence_context *): one block, timed here. name, clock, direct
%macro TIMED_LOOP 3
align 64, int3
%1:
    SAVE_REGISTERS
    mov r14, rdi
    lea r12, [mailbox + abi_mailbox.stamps]
    lea r13, [r12 + BLOCK_EXITS * stamp_size]
    lea r15, [mailbox + abi_mailbox.runs]
    xor ebp, ebp
%%next:
%if %3 == 0
    TIMESTAMP %2
    mov [r12 + stamp.at], eax
%endif
    SET_UP_IF_ANY
    EXIT_ONCE
%if %3
    TIMESTAMP %2
    mov [r12 + stamp.at], eax
%endif
    mov rdi, r14
    mov rsi, r15
    PATCHED_CALL %1_call_end
%if %3
    TIMESTAMP %2
    mov [r12 + stamp.done], eax
%endif
    inc ebp
    add r12, stamp_size
    cmp r12, r13
    jne %%next
    add [mailbox + abi_mailbox.iterations], rbp
    RESTORE_REGISTERS
    ret
%endmacro

; name, kvm-unit-tests' other names for it, summary, kind, address, facilities
%macro EXIT 6
section .text
; Unrolled, so that the loop's own instructions fall among the exits that a block discards.
untimed:
%if %4 > EXIT_KIND_KERNEL
    push rbx
    SET_UP_IF_ANY
%%block:
    add qword [mailbox + abi_mailbox.iterations], BLOCK_EXITS
%rep BLOCK_EXITS
    EXIT_ONCE
%endrep
    cmp dword [mailbox + abi_mailbox.stop], 0
    je %%block
    pop rbx
%endif
    ret

TIMED_LOOP old_trip, rdtsc, 0
TIMED_LOOP old_direct, rdtsc, 1
TIMED_LOOP trip, rdtscp, 0
TIMED_LOOP direct, rdtscp, 1

section .exits progbits alloc align=4
istruc abi_exit
    at abi_exit.name, db %1, 0
    at abi_exit.summary, db %3, 0
    at abi_exit.aliases, db %2, 0
    at abi_exit.exitless, db EXITLESS, 0
    at abi_exit.needs, db NEEDS, 0
    at abi_exit.kind, dd %4
    at abi_exit.traits, dd TRAITS
    at abi_exit.prepare, dd PREPARE
    at abi_exit.peer, dd PEER
    at abi_exit.address, dd %5
    at abi_exit.facilities, dd %6
    at abi_exit.cause, dd CAUSE
    at abi_exit.stream, dd untimed
    at abi_exit.timed, dd old_trip, old_trip_call_end, old_direct, old_direct_call_end
    dd trip, trip_call_end, direct, direct_call_end
iend
%endmacro
