; KVM always answers this one itself.
%include "guest/exits/exit.inc"

%define SET_UP mov ecx, 0x3b
%define EXIT_ONCE rdmsr

TRY_FIRST "TSC_ADJUST"
EXIT "rd-tsc-adjust-msr", "", "read of TSC_ADJUST", \
    EXIT_KIND_KERNEL, 0, 0
