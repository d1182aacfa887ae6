; Where KVM passes it on, it empties the caches of every core, and stalls the whole machine.
%include "guest/exits/exit.inc"

%define EXIT_ONCE wbinvd

%assign TRAITS EXIT_ONLY_NAMED
EXIT "wbinvd", "", "WBINVD; it runs only when named", \
    EXIT_KIND_KERNEL, 0, 0
