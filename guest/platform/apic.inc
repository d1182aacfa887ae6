; The local APIC's registers, by their number (Intel SDM, volume 3), in both of its modes.
XAPIC equ 0xfee00000
APIC_END_OF_INTERRUPT equ 0x0b
APIC_SPURIOUS equ 0x0f
APIC_COMMAND equ 0x30
APIC_DESTINATION equ 0x31
APIC_TIMER equ 0x32
APIC_SELF_IPI equ 0x3f

APIC_SENDING equ 1 << 12
APIC_ASSERT equ 1 << 14
APIC_TO_SELF equ 1 << 18
MSR_TSC_DEADLINE equ 0x6e0

; register, value
%macro XAPIC_WRITE 2
    mov ecx, XAPIC + 16 * %1
    mov dword [rcx], %2
%endmacro

; register, value, upper half
%macro X2APIC_WRITE 2-3 0
    mov ecx, 0x800 + %1
    mov eax, %2
    mov edx, %3
    wrmsr
%endmacro
