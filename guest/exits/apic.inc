; For the exits that end in an interrupt. Its handler (guest/platform/interrupts.asm) counts it.
%include "guest/exits/exit.inc"
%include "guest/platform/apic.inc"

%define APIC_IN_HARDWARE "with APICv or AVIC"
%define ON_FAST_PATH "that Linux before 6.4 counts on VMX's fast path"

; xapic, x2apic or deadline_timer
%macro USES_APIC 1
extern use_%1
%define PREPARE use_%1
%assign TRAITS EXIT_INTERRUPTS
%ifidn %1, deadline_timer
%define NEEDS "TSC deadline timer"
%else
%define NEEDS "APIC of this kind"
%endif
%endmacro

; The xAPIC takes three accesses: wait until the last command has gone, then write both halves.
%macro SELF_IPI 0
%ifdef THROUGH_X2APIC
    X2APIC_WRITE APIC_SELF_IPI, VECTOR_X2APIC
%else
    mov ecx, XAPIC + 16 * APIC_COMMAND
%%busy:
    mov eax, [rcx]
    test eax, APIC_SENDING
    jnz %%busy
    XAPIC_WRITE APIC_DESTINATION, 0
    XAPIC_WRITE APIC_COMMAND, APIC_TO_SELF | APIC_ASSERT | VECTOR_XAPIC
%endif
%endmacro

; name and summary, each without the kind of APIC
%macro SELF_IPI_EXIT 2
%define EXITLESS APIC_IN_HARDWARE
%ifdef THROUGH_X2APIC
USES_APIC x2apic
EXIT {"x2apic-", %1}, "", {"x2APIC ", %2}, EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
%else
USES_APIC xapic
EXIT %1, "", {"xAPIC ", %2}, EXIT_KIND_KERNEL, 0, FACILITY_IRQCHIP
%endif
%endmacro

%macro SET_PRIORITY 1
    mov eax, %1
    mov cr8, rax
%endmacro

%macro SEND_TO_PEER 0
    X2APIC_WRITE APIC_COMMAND, APIC_ASSERT | VECTOR_X2APIC, ABI_PEER_ID
%endmacro

; TSC cycles from now
%macro SET_DEADLINE 1
    rdtsc
    add eax, %1
    adc edx, 0
    mov ecx, MSR_TSC_DEADLINE
    wrmsr
%endmacro

%macro NOTE_INTERRUPTS 0
    mov rsi, [mailbox + abi_mailbox.interrupts]
%endmacro

; Without PAUSE, which could add an exit of its own.
%macro AWAIT_INTERRUPT 0
%%wait:
    cmp rsi, [mailbox + abi_mailbox.interrupts]
    je %%wait
%endmacro
