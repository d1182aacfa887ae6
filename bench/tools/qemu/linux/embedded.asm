; The Linux guest's first process.
%include "asm/routine.inc"

EMBED linux_init, "bench/tools/qemu/linux/init.sh"
