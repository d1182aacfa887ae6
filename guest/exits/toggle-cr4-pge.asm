; Two writes, which leave CR4.PGE as it was.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov rax, cr4
    mov rdx, rax
    btc rdx, 7
%endmacro

%macro EXIT_ONCE 0
    mov cr4, rdx
    mov cr4, rax
%endmacro

%define EXITLESS "where nested paging lets the guest own the bit"
EXIT "toggle-cr4-pge", "", "two writes that toggle CR4.PGE", \
    EXIT_KIND_KERNEL, 0, 0
