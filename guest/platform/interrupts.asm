; Turns interrupts on for the exits that need them, and counts each one.
%include "asm/routine.inc"
%include "guest/offsets.inc"
%include "guest/platform/apic.inc"
extern mailbox

MSR_APIC_BASE equ 0x1b
X2APIC_MODE equ 1 << 10
ENABLED equ 0x1ff
DEADLINE_MODE equ 2 << 17
HAS_DEADLINE_TIMER equ 24
OPCODE_HLT equ 0xf4

; These three fault if the vCPU lacks what they turn on.
ROUTINE use_xapic
    XAPIC_WRITE APIC_SPURIOUS, ENABLED
    sti
    ret

ROUTINE use_x2apic
    mov ecx, MSR_APIC_BASE
    rdmsr
    or eax, X2APIC_MODE
    wrmsr
    X2APIC_WRITE APIC_SPURIOUS, ENABLED
    sti
    ret

ROUTINE use_deadline_timer
    push rbx
    mov eax, 1
    cpuid
    pop rbx
    bt ecx, HAS_DEADLINE_TIMER
    jc .present
    ud2
.present:
    call use_x2apic
    X2APIC_WRITE APIC_TIMER, DEADLINE_MODE | VECTOR_X2APIC
    ret

ROUTINE peer_halts
    hlt
    jmp peer_halts

; QEMU's emulation of SVM can forget that STI holds interrupts off for one more instruction. The
; HLT that follows would then wait for ever, so a handler that finds it ahead steps over it.
; The argument is the offset of the return address from RSP.
%macro SKIP_HALT 1
    mov rcx, [rsp + %1]
    cmp byte [rcx], OPCODE_HLT
    jne %%done
    inc qword [rsp + %1]
%%done:
%endmacro

ROUTINE xapic_interrupt
    push rcx
    SKIP_HALT 8
    inc qword [mailbox + abi_mailbox.interrupts]
    XAPIC_WRITE APIC_END_OF_INTERRUPT, 0
    pop rcx
    iretq

; The count comes first, so that a sender does not wait for the exit that ends the interrupt.
ROUTINE x2apic_interrupt
    push rax
    push rcx
    push rdx
    SKIP_HALT 24
    inc qword [mailbox + abi_mailbox.interrupts]
    X2APIC_WRITE APIC_END_OF_INTERRUPT, 0
    pop rdx
    pop rcx
    pop rax
    iretq
