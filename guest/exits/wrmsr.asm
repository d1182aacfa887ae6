; A filter sends the write to userspace: which MSRs KVM calls unknown varies by kernel.
%include "guest/exits/exit.inc"

%define SET_UP mov ecx, ABI_FILTERED_MSR
%define EXIT_ONCE wrmsr

%assign CAUSE CAUSE_MSR
EXIT "wrmsr", "", "filtered MSR write that the VMM handles", \
    EXIT_KIND_WRMSR, ABI_FILTERED_MSR, FACILITY_MSR_FILTER
