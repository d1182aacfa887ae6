/* A stand-in for IBPB on a CPU without it: so many indirect jumps push other predictions out. */
	.rept 4000
	leaq 1f(%rip), %rax
	jmp *%rax
	.balign 16, 0xcc
1:
	.endr
	ret
