; The only one of KVM's hypercalls that reaches userspace. With bad arguments it would not.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    xor ebx, ebx                ; a page-aligned address
    mov ecx, 1                  ; one page
    xor edx, edx
%endmacro

%macro EXIT_ONCE 0
    mov eax, ABI_MAP_GPA_RANGE
    HYPERCALL
%endmacro

EXIT "hypercall", "", "MAP_GPA_RANGE hypercall that the VMM handles", \
    EXIT_KIND_HYPERCALL, ABI_MAP_GPA_RANGE, FACILITY_HYPERCALL
