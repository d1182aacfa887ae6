; On Zen 1 a division leaves its result behind, so a harmless one comes before the entry.
%include "asm/sequence.inc"

STEP "divide", 0
    xor eax, eax
    xor edx, edx
    mov ecx, 1
    div ecx
    ret
END_SEQUENCE
