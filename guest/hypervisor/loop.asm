; The hypervisor's loop: a sequence, the entry, the exit, a sequence, and the handler. It follows KVM in
; what comes where, and in switching every register.
%include "asm/routine.inc"
%include "guest/offsets.inc"

extern root, mailbox

VMCS_HOST_RSP equ 0x6c14
VMCS_HOST_RIP equ 0x6c16
VMCS_EXIT_REASON equ 0x4402
VMCS_QUALIFICATION equ 0x6400
VMCS_GUEST_RIP equ 0x681e
VMCB_CLEAN equ 0xc0
VMCB_EXIT_CODE equ 0x70
VMCB_RIP equ 0x578
HANDLER_CALLS equ 8

; Each register with its number. SVM keeps RAX in its control block, and both keep RSP there.
%macro EACH_REGISTER 1
    %1 rcx, 1
    %1 rdx, 2
    %1 rbx, 3
    %1 rbp, 5
    %1 rsi, 6
    %1 rdi, 7
%assign number 8
%rep 8
    %1 r %+ number, number
%assign number number + 1
%endrep
%endmacro

%macro LOAD 2
    mov %1, [root + hypervisor_state.registers + 8 * %2]
%endmacro

%macro SAVE 2
    mov [root + hypervisor_state.registers + 8 * %2], %1
    xor %1, %1                  ; so that no value of the guest's can be used speculatively
%endmacro

; Adds the TSC to this exit's stamp, or takes it off.
%macro CLOCK 1
    TIMESTAMP rdtsc
    mov rcx, [root + hypervisor_state.stamp]
    %1 [rcx + stamp.done], eax
%endmacro

; the label for the end of its call, whether to time it
%macro HOOK 2
%if %2
    CLOCK sub
%endif
    mov rdi, [root + hypervisor_state.context]
    lea rsi, [mailbox + abi_mailbox.runs]
    PATCHED_CALL %1
%if %2
    CLOCK add
%endif
%endmacro

%macro PREPARE_vmx 1
    mov eax, VMCS_HOST_RSP
    vmwrite rax, rsp
    mov eax, VMCS_HOST_RIP
    lea rcx, [%1]
    vmwrite rax, rcx
%endmacro

; where an exit lands, where to go if the entry fails
%macro ENTER_vmx 2
    LOAD rax, 0
    cmp qword [root + hypervisor_state.launched], 0
    je %%launch
    vmresume
    jmp %%failed
%%launch:
    vmlaunch
%%failed:
    mov qword [root + hypervisor_state.entry_failed], 1
    jmp %2
%1:
    SAVE rax, 0
    mov qword [root + hypervisor_state.launched], 1
%endmacro

; Leaves the reason in RAX, and steps the guest past its instruction.
%macro SERVE_vmx 0
    mov edx, VMCS_GUEST_RIP
    vmread rcx, rdx
    add rcx, [root + hypervisor_state.length]
    vmwrite rdx, rcx
    mov edx, VMCS_QUALIFICATION
    vmread rcx, rdx
    mov edx, VMCS_EXIT_REASON
    vmread rax, rdx
%endmacro

%macro PREPARE_svm 1
%endmacro

%macro ENTER_svm 2
    mov rax, [root + hypervisor_state.control_block]
    vmload
    vmrun
%1:
    vmsave
    mov rax, [root + hypervisor_state.host_block]
    vmload
%endmacro

%macro SERVE_svm 0
    stgi
    mov rdx, [root + hypervisor_state.control_block]
    mov dword [rdx + VMCB_CLEAN], 0xfff ; the CPU may keep all that it has cached
    mov rcx, [root + hypervisor_state.length]
    add [rdx + VMCB_RIP], rcx
    mov rax, [rdx + VMCB_EXIT_CODE]
%endmacro

; vendor, whether to time the two sequences
%macro HYPERVISOR_LOOP 2
section .text
align 64, int3
%%start:
    SAVE_REGISTERS
    PREPARE_%1 %%exited
%%next:
%ifidn %1, svm
    clgi
%endif
    HOOK %%before_entry, %2
    EACH_REGISTER LOAD
    ENTER_%1 %%exited, %%done
    EACH_REGISTER SAVE
    HOOK %%after_exit, %2
    SERVE_%1
    mov [root + hypervisor_state.reason], rax
    cmp rax, [root + hypervisor_state.expected]
    jne %%done
    call handler
%if %2
    add qword [root + hypervisor_state.stamp], stamp_size
%endif
    inc qword [root + hypervisor_state.exits]
    mov rax, [root + hypervisor_state.exits]
    cmp rax, [root + hypervisor_state.wanted]
    jne %%next
%%done:
    RESTORE_REGISTERS
    ret
section .data
    dq %%start, %%before_entry, %%after_exit
%endmacro

; A fixed stand-in for KVM's handlers, so that a mitigation has predictions to spoil: eight
; indirect calls, each to a function that makes a direct one.
ROUTINE handler
%assign part 0
%rep HANDLER_CALLS
    call [parts + 8 * part]
%assign part part + 1
%endrep
    ret

%assign part 0
%rep HANDLER_CALLS
align 64, int3
part_ %+ part:
    call leaf
    ret
%assign part part + 1
%endrep

align 64, int3
leaf:
    ret

ROUTINE guest_halts
    hlt

section .data
align 8
parts:
%assign part 0
%rep HANDLER_CALLS
    dq part_ %+ part
%assign part part + 1
%endrep

global vmx_loops, svm_loops
vmx_loops:
HYPERVISOR_LOOP vmx, 0
HYPERVISOR_LOOP vmx, 1
svm_loops:
HYPERVISOR_LOOP svm, 0
HYPERVISOR_LOOP svm, 1
