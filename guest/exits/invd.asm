; Always exits, and KVM does nothing for it.
%include "guest/exits/exit.inc"

%define EXIT_ONCE invd

EXIT "invd", "", "INVD, which KVM skips", \
    EXIT_KIND_KERNEL, 0, 0
