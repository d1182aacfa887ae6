; The loop and its timestamps alone. It is also the loop that runs on bare metal.
%include "guest/exits/exit.inc"

%macro EXIT_ONCE 0
%endmacro

EXIT "no-exit", "", "the bare loop", \
    EXIT_KIND_NONE, 0, 0
