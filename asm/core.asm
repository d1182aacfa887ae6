; The reference loops of lib/method/core.c. Each returns the TSC cycles that it took.
%include "asm/routine.inc"

%macro START 0
    TIMESTAMP rdtsc
    mov r8d, eax
%endmacro

%macro STOP 0
    TIMESTAMP rdtsc
    sub eax, r8d
    ret
%endmacro

; uint32_t time_multiplies(uint32_t passes). The 32-bit form takes three cycles on every core that
; we know of; the 64-bit one takes five on Intel's E-cores.
ROUTINE time_multiplies
    START
    align 64
.pass:
%rep MULTIPLIES_A_PASS
    imul esi, esi
%endrep
    dec edi
    jnz .pass
    STOP

; Each pass is a slow chain of square roots, behind which stores queue up until it retires.
; name, stores in a pass, and the instruction that starts its chain: MOVAPD lets passes overlap,
; as far as the store queue has room, and MAXSD makes each wait for the one before.
%macro STORE_LOOP 3
ROUTINE %1
    mov rax, __?float64?__(1.2345678912345e300) ; no root of it is a short one
    movq xmm0, rax
    movapd xmm1, xmm0
    mov ecx, 8
    START
    align 64
%%pass:
    %3 xmm1, xmm0
%rep %2 / 5
    sqrtsd xmm1, xmm1
%endrep
%rep %2
    mov [rsp - 8], ecx
%endrep
    dec ecx
    jnz %%pass
    STOP
%endmacro

STORE_LOOP time_narrow_overlapping, 40, movapd
STORE_LOOP time_narrow_serial, 40, maxsd
STORE_LOOP time_wide_overlapping, 80, movapd
STORE_LOOP time_wide_serial, 80, maxsd
