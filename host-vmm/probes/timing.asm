; The timed parts of the probes. Each takes a sequence's two arguments, then the sequence.
%include "asm/routine.inc"

ROUTINE call_stepped
    pushfq
    or dword [rsp], 0x100       ; the trap flag; stepping.c clears it
    popfq
    jmp rdx

; uint32_t time_second_branch(context, runs, sequence, bits): branches on bit 0, runs the sequence,
; and times a jump whose target bit 1 picks. That jump is indirect because a BHB clear is aimed at
; the indirect predictor; on Zen the conditional one keeps a much longer history of its own.
ROUTINE time_second_branch
    SAVE_REGISTERS
    mov ebx, ecx
    test bl, 1
    jnz .first
    nop
    align 32
.first:
    call rdx
    and ebx, 2
    shl ebx, 5
    lea rax, [.targets]
    add rbx, rax
    TIMESTAMP
    mov ebp, eax
    jmp rbx
    align 64, int3
.targets:
%rep 2
    TIMESTAMP
    sub eax, ebp
    RESTORE_REGISTERS
    ret
    align 64, int3
%endrep

; uint32_t time_returns(context, runs, sequence): runs the sequence 16 calls deep, and times the
; way back. Each call has a site of its own, so a predictor that is out of step misses them all.
ROUTINE time_returns
    SAVE_REGISTERS
    call .level0
    TIMESTAMP
    sub eax, ebp
    RESTORE_REGISTERS
    ret
%assign level 0
%rep 15
    align 32, int3
.level %+ level:
%assign level level + 1
    call .level %+ level
    ret
%endrep
    align 32, int3
.level15:
    call rdx
    TIMESTAMP
    mov ebp, eax
    ret
