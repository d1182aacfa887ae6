/* How far each iteration goes. Rows save it, so that nothing tests an exit's name. */
#pragma once

/* The cancelled exit and this one together take nearly the path of an exit to userspace. */
#define KERNEL_PART "outl-unrolled"

enum reach {
    REACH_UNKNOWN,     /* as in another tool's output */
    REACH_NONE,        /* it leaves neither the guest nor the process */
    REACH_SYSCALL,     /* a system call, with no VM */
    REACH_KVM_RUN,     /* into KVM_RUN and back, without entering the guest */
    REACH_KERNEL_EXIT, /* a VM exit that the kernel handles */
    REACH_USER_EXIT,   /* a VM exit that returns to the VMM */
};
