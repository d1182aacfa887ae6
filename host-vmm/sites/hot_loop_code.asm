; The hot loop: an event, a timestamp and the mitigation, for one block. It is copied before it runs.
; uint32_t loop(struct hot_block *) returns how many events of the expected kind it saw.
%include "asm/routine.inc"
%include "host-vmm/offsets.inc"

; An event that does not go as expected jumps to %1, with the system call's answer in EAX.
%macro EVENT_kvm_run 1
    mov eax, SYS_ioctl
    mov edi, [rbx + hot_block.vcpu]
    mov esi, KVM_RUN
    xor edx, edx
    call system_call
    ; One branch for all three checks: after an IBPB each branch is a misprediction.
    mov ecx, [r13]
    xor ecx, [rbx + exit_shape.reason]
    mov edx, [r14]
    xor edx, [rbx + exit_shape.key_value]
    or ecx, edx
    mov edx, [rbx + exit_shape.answer]
    xor edx, eax
    or ecx, edx
    jnz %1
    mov qword [r15], 0
%endmacro

%macro EVENT_getppid 1
    mov eax, SYS_getppid
    call system_call
    cmp eax, [rbx + exit_shape.answer]
    jne %1
%endmacro

; system call, descriptor, where to go if it does not move one byte
%macro MOVE_BYTE 3
    mov eax, %1
    mov edi, [rbx + %2]
    lea rsi, [rbx + hot_block.byte]
    mov edx, 1
    call system_call
    cmp eax, 1
    jne %3
%endmacro

%macro EVENT_relay 1
    MOVE_BYTE SYS_write, hot_block.out, %1
    MOVE_BYTE SYS_read, hot_block.in, %1
%endmacro

%macro EVENT_touch 1
    mov rax, [rbx + hot_block.page]
    add qword [rbx + hot_block.page], 4096
    mov byte [rax], 1
%endmacro

%macro EVENT_nothing 1
%endmacro

; name, event, whether to time the mitigation itself
%macro HOT_LOOP 3
align 64, int3
%1:
    SAVE_REGISTERS
    mov rbx, rdi
    mov [rbx + hot_block.callers_stack], rsp
    mov rsp, [rbx + hot_block.stack]
    mov r12, [rbx + hot_block.stamps]
    mov r13, [rbx + hot_block.exit_reason]
    mov r14, [rbx + exit_shape.key]
    mov r15, [rbx + exit_shape.reply]
    xor ebp, ebp
    ; No value that compiled code left behind goes into the kernel.
    xor edx, edx
    xor esi, esi
    xor r8d, r8d
    xor r9d, r9d
    xor r10d, r10d
%%next:
    EVENT_%2 %%unusual
    ; Before the mitigation, so that no fence of ours follows it in a round trip.
    TIMESTAMP
    mov [r12 + stamp.at], eax
    mov [r12 + stamp.cpu], ecx
    mov rdi, [rbx + hot_block.context]
    mov rsi, [rbx + hot_block.runs]
    PATCHED_CALL %1_call_end
%if %3
    TIMESTAMP
    mov [r12 + stamp.done], eax
%endif
    add r12, stamp_size
    inc ebp
    cmp ebp, [rbx + hot_block.count]
    jne %%next
    xor eax, eax
%%unusual:
    cmp eax, -EINTR
    jne %%done
    mov dword [r12 + stamp.interrupted], 1
    jmp %%next
%%done:
    mov [rbx + hot_block.result], eax
    mov eax, ebp
    mov rsp, [rbx + hot_block.callers_stack]
    RESTORE_REGISTERS
    ret
%endmacro

; Both loops of an event, and the struct hot_code that describes them.
%macro HOT_CODE 1
section .text
%define system_call %%system_call
HOT_LOOP trip_%1, %1, 0
HOT_LOOP direct_%1, %1, 1
; Called, as in the C library. With no RET across the kernel, a Zen 3 that runs Safe RET flips
; between two speeds, a fifth apart, and most mitigations favour the one that no real VMM has.
system_call:
    syscall
    ret
%%end:
section .rodata align=8
global hot_%1
hot_%1:
    dq trip_%1, %%end - trip_%1
    dq 0, trip_%1_call_end - trip_%1
    dq direct_%1 - trip_%1, direct_%1_call_end - trip_%1
%endmacro

HOT_CODE kvm_run
HOT_CODE getppid
HOT_CODE relay
HOT_CODE touch
HOT_CODE nothing
