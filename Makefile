# `make` builds ./vmm and ./guest.elf and installs nothing. docs/development.md lists the targets.

VERSION := $(shell sed -n 's/.*EXITBENCH_VERSION "\(.*\)"/\1/p' lib/method/version.h)
B := build
NASM ?= nasm
CFLAGS ?= -O2 -g
# CI sets WERROR=-Werror; a newer compiler's new warning should not stop a user's build.
WERROR ?=

LANGUAGE := -std=gnu11 -I. -D_GNU_SOURCE
COMPILE = $(CC) $(LANGUAGE) -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes $(WERROR) -MMD -MP
FREESTANDING := -O2 -ffreestanding -fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE
GUEST_FLAGS := $(FREESTANDING) -fno-pie -mno-red-zone -mgeneral-regs-only \
	-fno-asynchronous-unwind-tables
LIBS := -ljansson -lmd -lm -pthread
# Fedora and RHEL have no static Jansson. `make dist` insists on a static binary.
STATIC = $(shell echo 'int main(void) { return 0; }' | \
	$(CC) $(LDFLAGS) -static -x c -o $(B)/static-probe - $(LIBS) 2>/dev/null && echo -static)

# Without it the boot image has no QR pages, and all else works.
QR_LIBRARY := $(wildcard $(shell $(CC) -print-file-name=libqrcodegen.a 2>/dev/null))
LINK_GUEST = $(LD) -T $< -n --build-id=none -z noexecstack \
	$(shell $(LD) --help | grep -o -m1 -e --no-warn-rwx-segments) -o $@ $(filter %.o,$^) \
	--whole-archive $(QR_LIBRARY)

# Sorted, so that registrations come in the same order in every build.
sources = $(sort $(filter-out %/offsets.c,$(shell find $(1) -name '*.c' -o -name '*.asm')))
objects = $(patsubst %.c,$(B)/$(1)/%.o,$(patsubst %.asm,$(B)/nasm/%.o,$(2)))

PRELOAD_SOURCES := $(wildcard bench/qemu/preload/library/*.c)
HOST_SOURCES := $(filter-out $(PRELOAD_SOURCES),$(call sources,asm lib host-vmm bench))
HOST_OBJECTS := $(call objects,host,$(HOST_SOURCES))
GUEST_OBJECTS := $(call objects,guest,$(call sources,boot asm guest lib/method))
OFFSETS := $(patsubst %,$(B)/gen/%/offsets.inc,lib/method guest host-vmm bench/verify/probes)

.PHONY: all objects run clean
.DELETE_ON_ERROR:
.PRECIOUS: $(B)/%.o $(B)/host/%.o $(B)/asan/%.o $(B)/nasm/%.o $(B)/gen/%/offsets.inc

all: vmm guest.elf

# Compiles all the C, and links nothing.
objects: $(filter-out $(B)/nasm/%,$(HOST_OBJECTS) $(GUEST_OBJECTS) $(call objects,preload,$(PRELOAD_SOURCES)))

# A deleted source changes no object, and a packaged archive is older than any build.
# So the list of what is linked shows in this file's name.
LIST_STAMP := $(B)/list-$(firstword $(shell echo $(HOST_OBJECTS) $(GUEST_OBJECTS) $(QR_LIBRARY) | cksum))
$(LIST_STAMP): | $(B)/ready
	@rm -f $(B)/list-* && touch $@

vmm: $(HOST_OBJECTS) $(LIST_STAMP)
	$(CC) $(CFLAGS) $(LDFLAGS) $(or $(STATIC),-no-pie) -o $@ $(HOST_OBJECTS) $(LIBS)

guest.elf: linker/guest.ld $(GUEST_OBJECTS) $(QR_LIBRARY) $(LIST_STAMP)
	$(LINK_GUEST)

$(B)/preload.so: $(call objects,preload,$(PRELOAD_SOURCES) lib/method/schedule.c lib/method/core.c asm/core.asm)
	$(CC) -shared -nostdlib -s -Wl,-z,now,-Bsymbolic -o $@ $^

$(B)/nasm/bench/report/page_style.o: bench/report/page.css
$(B)/nasm/bench/qemu/machine/linux/embedded.o: bench/qemu/machine/linux/init.sh
$(B)/nasm/host-vmm/image/embedded.o: guest.elf
$(B)/nasm/bench/assemble/embedded.o: bench/assemble/kernel_macros.inc
$(B)/nasm/bench/qemu/preload/embedded.o: $(B)/preload.so

$(B)/host/%.o: %.c | $(B)/ready
	@mkdir -p $(@D)
	$(COMPILE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(B)/guest/%.o: %.c | $(B)/ready
	@mkdir -p $(@D)
	$(COMPILE) $(GUEST_FLAGS) -c -o $@ $<

$(B)/preload/%.o: %.c | $(B)/ready
	@mkdir -p $(@D)
	$(COMPILE) $(FREESTANDING) -fPIC -fvisibility=hidden -ftls-model=initial-exec -c -o $@ $<

$(B)/nasm/%.o: %.asm $(OFFSETS) $(wildcard asm/*.inc guest/*/*.inc guest/exits/self-ipi-*)
	@mkdir -p $(@D)
	$(NASM) -f elf64 $(WERROR) -I ./ -I $(B)/gen/ -I $(B)/ -o $@ $<

$(B)/gen/%/offsets.inc: %/offsets.c | $(B)/ready
	@mkdir -p $(@D)
	$(COMPILE) -MT $@ -S -o $(@:.inc=.s) $<
	sed -n 's/^[[:space:]]*#export \([^ ]*\) \(.*\)/\1 equ \2/p' $(@:.inc=.s) > $@

$(B)/ready:
	@scripts/packages check build
	@mkdir -p $(B) && touch $@

run:
	@scripts/run

clean:
	rm -rf $(B) dist vmm guest.elf exitbench.iso

include scripts/checks.mk scripts/release.mk
-include $(shell find $(B) -name '*.d' 2>/dev/null)
