; The timed parts of the probes. Each takes a sequence's two arguments, then the sequence.
%include "asm/routine.inc"
%include "bench/verify/probes/offsets.inc"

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

%define STEP_SHIFT 4

; uint32_t time_last_return(context, runs, sequence, site, nested, discarded): makes a call from one
; of two sites and times its return, which is fast only if the return stack still has it on top. In
; between come so many nested calls, the sequence, and so many returns that only use up an entry.
ROUTINE time_last_return
    SAVE_REGISTERS
    shl r8d, STEP_SHIFT
    lea r12, [.deepest]
    sub r12, r8
    shl r9d, STEP_SHIFT
    lea r13, [.timed]
    sub r13, r9
    test cl, 1
    jnz .site1
%assign site 0
%rep 2
.site %+ site:
    call .called
    TIMESTAMP
    sub eax, ebp
    RESTORE_REGISTERS
    ret
    align 64, int3
%assign site site + 1
%endrep
.called:
    ; A CPU with an empty return stack may predict from history, so the choice of site must leave it.
    mov ecx, MOST_RETURNS * 3
.forget:
    dec ecx
    jnz .forget
    push rax
    call r12
    call rdx
    pop rax
    jmp r13
    align 64, int3
%rep MOST_RETURNS
    call $ + (1 << STEP_SHIFT)
    ret
    align 1 << STEP_SHIFT, int3
%endrep
.deepest:
    ret
    align 64, int3
%rep MOST_RETURNS
    lea rax, [$ + (1 << STEP_SHIFT)]
    push rax
    ret
    align 1 << STEP_SHIFT, int3
%endrep
.timed:
    TIMESTAMP
    mov ebp, eax
    ret
