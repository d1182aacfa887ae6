; Wraps a function as a built-in sequence (struct sequence in lib/method/sequence.h):
;
;     SEQUENCE "name", "summary"
;     %assign NEEDS FEATURE_RTM       ; optional, as are FLAGS, PROBE and IDLE_UNLESS
;         ...
;         ret
;     END_SEQUENCE
%include "asm/routine.inc"

%macro SEQUENCE 2
%assign NEEDS 0
%assign FLAGS 0
%assign PROBE 0
%assign IDLE_FEATURE 0
%define IDLE_NOTE ""
%define OUTER_AT 0
%define INNER_AT 0
section .rodata
name: db %1, 0
summary: db %2, 0
section .text
start:
%endmacro

; On a CPU without feature %1 the sequence runs but protects nothing, and the row says %2.
%macro IDLE_UNLESS 2
%assign IDLE_FEATURE %1
%define IDLE_NOTE %2
%endmacro

%macro END_SEQUENCE 0
end:
section .rodata
idle_note: db IDLE_NOTE, 0
section sequences progbits alloc write align=8
istruc sequence
    at sequence.name, dq name
    at sequence.summary, dq summary
    at sequence.idle_note, dq idle_note
    at sequence.code, dq start
    at sequence.code + code.size, dd end - start
    at sequence.code + code.alignment, dd 64
    at sequence.needs, dd NEEDS
    at sequence.idle_unless, dd IDLE_FEATURE
    at sequence.flags, dd FLAGS
    at sequence.probe, dd PROBE
    at sequence.outer_at, dd OUTER_AT
    at sequence.inner_at, dd INNER_AT
iend
%endmacro

; Writes 1 to a command MSR.
%macro MSR_COMMAND 1
%assign FLAGS SEQUENCE_RING0 | SEQUENCE_GATED
    mov ecx, %1
    mov eax, 1
    xor edx, edx
    wrmsr
%endmacro

; Leaves one harmless entry in the return predictor, and its address on the stack.
%macro RSB_SLOT 0
%assign FLAGS SEQUENCE_UNBALANCED
%assign PROBE PROBE_RETURNS
    call %%past
    int3                        ; reached only speculatively
%%past:
%endmacro

; Ends a sequence that the timed loops enter and leave by jumps (lib/method/arena.h).
%macro INLINE_RET 0
    ret
    ud2
    ud2
%endmacro

; Opens a part of the host site's exit path. Parts are joined, so each must end in its only RET.
%macro STEP 2
SEQUENCE %1, ""
%assign NEEDS %2
%assign FLAGS SEQUENCE_RING0 | SEQUENCE_BARE_METAL | SEQUENCE_STEP
%endmacro

; Writes EAX to SPEC_CTRL, whose number is in ECX, and counts that.
%macro WRITE_SPEC_CTRL 0
    xor edx, edx
    wrmsr
    inc qword [rdi + sequence_context.writes]
%endmacro
