; The Linux guest's first process.
%include "asm/routine.inc"

EMBED linux_init, "host-vmm/qemu/linux/init.sh"
