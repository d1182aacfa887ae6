; The Linux guest's first process.
%include "asm/routine.inc"

EMBED linux_init, "bench/qemu/machine/linux/init.sh"
