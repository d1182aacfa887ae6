# What leaves the checkout: the boot image, an installation, and the release files.

.PHONY: iso

iso: guest.elf
	scripts/make-iso exitbench.iso '$(OPTIONS)'
