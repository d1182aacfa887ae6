; The hot loop: KVM_RUN, timestamp, mitigation, for one block. It is copied before it runs.
; uint32_t loop(struct hot_block *) returns how many exits of the expected kind it saw.
%include "asm/routine.inc"
%include "host-vmm/offsets.inc"

; name, whether to time the mitigation itself
%macro HOT_LOOP 2
global %1_call_end
ROUTINE %1
    SAVE_REGISTERS
    mov rbx, rdi
    mov r12, [rbx + hot_block.stamps]
    mov r13, [rbx + hot_block.exit_reason]
    mov r14, [rbx + exit_shape.key]
    mov r15, [rbx + exit_shape.reply]
    xor ebp, ebp
%%next:
    mov eax, SYS_ioctl
    mov edi, [rbx + hot_block.vcpu]
    mov esi, KVM_RUN
    xor edx, edx
    syscall
    ; One branch for all three checks: after an IBPB each branch is a misprediction.
    mov ecx, [r13]
    xor ecx, [rbx + exit_shape.reason]
    mov edx, [r14]
    xor edx, [rbx + exit_shape.key_value]
    or ecx, edx
    mov edx, [rbx + exit_shape.answer]
    xor edx, eax
    or ecx, edx
    jnz %%unusual
    mov qword [r15], 0
    ; Before the mitigation, so that no fence of ours follows it in a round trip.
    TIMESTAMP
    mov [r12 + stamp.at], eax
    mov [r12 + stamp.cpu], ecx
    mov rdi, [rbx + hot_block.context]
    mov rsi, [rbx + hot_block.runs]
    PATCHED_CALL %1_call_end
%if %2
    TIMESTAMP
    mov [r12 + stamp.done], eax
%endif
    add r12, stamp_size
    inc ebp
    cmp ebp, BLOCK_EXITS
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
    RESTORE_REGISTERS
    ret
%endmacro

HOT_LOOP hot_trip, 0
HOT_LOOP hot_direct, 1
global hot_end
hot_end:
