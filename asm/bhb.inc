; The branch-history clear, in the shape that Linux runs it: 2 * outer * (inner + 1) + 2 taken
; branches, with the counts in ECX and EAX.
%include "asm/sequence.inc"

; Pads to the next line and on to byte %1 of it.
%macro LINE_AT 1
    align 64, int3
    times %1 int3
%endmacro

; outer count, inner count, the closing fence or nothing
%macro BHB_CLEAR 2-3
%assign PROBE PROBE_HISTORY
%define OUTER_AT outer_loaded - 4 - start
%define INNER_AT spin - 4 - start
IDLE_UNLESS FEATURE_INTEL, "only Intel documents this as a mitigation; on this CPU it is a cost with no promised protection"
    push rbp
    mov rbp, rsp
    mov ecx, %1
outer_loaded:
    call descend
    jmp finish

    ; Both inner RETs sit at byte 32 of a line: ITS affects those in the lower half.
    LINE_AT 27
descend:
    call burst                  ; nested calls keep the loop stream detector out
    ret

    LINE_AT 14
burst:
    mov eax, %2
spin:
    jmp short hop
    nop
hop:
    sub eax, 1
    jnz spin
    sub ecx, 1
    jnz descend
    ret

finish:
    %3
    pop rbp
    ret
%endmacro
