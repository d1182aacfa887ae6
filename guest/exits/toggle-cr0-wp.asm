; Two writes, which leave CR0.WP as it was.
%include "guest/exits/exit.inc"

%macro SET_UP 0
    mov rax, cr0
    mov rdx, rax
    btc rdx, 16
%endmacro

%macro EXIT_ONCE 0
    mov cr0, rdx
    mov cr0, rax
%endmacro

%define EXITLESS "where nested paging lets the guest own the bit"
EXIT "toggle-cr0-wp", "", "two writes that toggle CR0.WP", \
    EXIT_KIND_KERNEL, 0, 0
