; Always exits, and KVM does nothing for it.
%include "guest/exits/exit.inc"

%macro SET_UP 0
%endmacro

%macro EXIT_ONCE 0
    invd
%endmacro

EXIT "invd", "", "INVD, which KVM skips", \
    EXIT_KIND_KERNEL, 0, 0
