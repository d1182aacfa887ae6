; The hot loop on a kernel that issues IBPB after every real exit, and after no other KVM_RUN.
; We can only ask for the barrier, so a cancelled exit makes the same request without it.
%macro syscall 0
    db 0x0f, 0x05
    cmp esi, KVM_RUN
    jne %%done
    mov r9, rax
    mov edx, 4                  ; PR_SPEC_DISABLE
    mov ecx, 2                  ; PR_SPEC_ENABLE
    test eax, eax
    cmovnz edx, ecx
    mov eax, 157                ; prctl(PR_SET_SPECULATION_CTRL, PR_SPEC_INDIRECT_BRANCH, ...)
    mov edi, 53
    mov esi, 1
    db 0x0f, 0x05
    mov rax, r9
%%done:
%endmacro

%include "host-vmm/sites/hot_loop_code.asm"
