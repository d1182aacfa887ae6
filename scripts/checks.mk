# Tests, linters, fuzzers and benchmarks.

.PHONY: check test test-all test-programs all-test-programs lint fuzz properties bench guests

# The system's Python, which is the one that has the distribution's pytest and SciPy.
PYTHON ?= /usr/bin/python3
JOBS := -j$(shell nproc)
# Many tests wait or measure for a set time, so a third worker pays even on two CPUs.
# The tests that read one boot of a lab form a group, which one worker runs.
WORKERS = 3
PYTEST = $(PYTHON) -m pytest -n $(WORKERS) --dist=loadgroup
# The function check reads a mark before each callee, which a placed sequence does not have.
SANITISE := -O1 -g -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all -fno-pie
LIBRARY_SOURCES := $(filter-out bench/main.c,$(HOST_SOURCES))
FUZZERS := $(patsubst tests/fuzz/%.c,$(B)/fuzzers/%,$(filter-out %/exercise.c,$(wildcard tests/fuzz/*.c)))
UNITS := $(patsubst tests/unit/%.c,$(B)/units/%,$(wildcard tests/unit/*.c))
HELPERS := $(addprefix $(B)/helpers/,vmm-faulty vmm-world mini-vmm stepper restricted usage threads statistics \
	fields exit-loop.rom counted-exits.rom halts.rom barrier-counter.so marker five-levels.elf)
BENCHES := $(patsubst tests/bench/%.c,$(B)/benches/%,$(wildcard tests/bench/*.c)) \
	$(B)/benches/minimal $(B)/benches/vmm-barrier

check: MARKS = not full and not slow
test: MARKS = not full
check test:
	@scripts/packages install build lab iso test
	@$(MAKE) --no-print-directory -s $(JOBS) test-programs
	@$(PYTEST) -m '$(MARKS)' $(PYTEST_ARGS)

test-all:
	@scripts/packages install build lab iso test test-all
	@$(MAKE) --no-print-directory -s $(JOBS) all-test-programs
	@SANITISED=1 $(PYTEST) $(PYTEST_ARGS)

test-programs: all $(UNITS) $(HELPERS) $(B)/benches/minimal
all-test-programs: test-programs $(B)/helpers/vmm-asan $(UNITS:%=%-asan) $(BENCHES) $(FUZZERS)

lint: all
	@scripts/packages install iso test lint
	@scripts/lint
	@$(MAKE) --no-print-directory -s $(JOBS) B=$(B)/clang CC=clang WERROR=-Werror CFLAGS=-O0 objects

fuzz: all $(FUZZERS)
	$(PYTHON) tests/fuzzing.py $(or $(SECONDS),600) $(TARGETS)

properties: all
	$(PYTHON) tests/properties.py $(or $(CASES),10000) $(TARGETS)

bench:
	@scripts/packages install build lab bench
	@$(MAKE) --no-print-directory -s $(JOBS) all $(BENCHES) $(B)/benches/peer $(B)/helpers/exit-loop.rom
	@$(PYTHON) tests/bench/bench.py $(ONLY)

guests:
	@scripts/packages install build guests
	@$(MAKE) --no-print-directory -s $(JOBS) all
	@$(PYTHON) tests/bench/guests.py

# One build serves the units, the fuzzers and the sanitised program.
$(B)/asan/%.o: %.c | $(B)/ready
	@mkdir -p $(@D)
	clang $(LANGUAGE) -MMD -MP $(SANITISE) -fsanitize=fuzzer-no-link -c -o $@ $<

# Without PIE, because older sanitisers fail under a newer kernel's address randomisation.
$(B)/units/%-asan: $(B)/asan/tests/unit/%.o $(call objects,asan,$(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	clang $(SANITISE) -fsanitize=fuzzer-no-link -no-pie -o $@ $^ -lcmocka $(LIBS)

$(B)/units/%: $(B)/host/tests/unit/%.o $(call objects,host,$(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	$(CC) -no-pie -o $@ $^ -lcmocka $(LIBS)

$(B)/fuzzers/%: $(B)/asan/tests/fuzz/%.o $(call objects,asan,tests/fuzz/exercise.c $(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	clang $(SANITISE) -fsanitize=fuzzer -no-pie -o $@ $^ $(LIBS)

$(B)/benches/%: $(B)/host/tests/bench/%.o $(call objects,host,$(LIBRARY_SOURCES))
	@mkdir -p $(@D)
	$(CC) -no-pie -o $@ $^ $(LIBS)

# As its first lines say, and with none of our headers in reach.
$(B)/benches/minimal: docs/minimal.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -Wconversion $(WERROR) -o $@ $<

$(B)/nasm/tests/bench/barrier_loop.o: host-vmm/sites/hot_loop_code.asm
$(B)/benches/vmm-barrier: $(B)/nasm/tests/bench/barrier_loop.o $(B)/host/tests/support/barrier_ioctl.o \
		$(filter-out %/hot_loop_code.o,$(HOST_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(STATIC) -no-pie -Wl,--wrap=ioctl -o $@ $^ $(LIBS)

$(B)/benches/peer: tests/bench/peer.cc
	@mkdir -p $(@D)
	$(CXX) -O2 -Wall -Wextra $(WERROR) -o $@ $< -lbenchmark

$(HELPERS) $(B)/helpers/vmm-asan: | $(B)/helpers
$(B)/helpers:
	mkdir -p $@

$(B)/helpers/vmm-asan: $(call objects,asan,$(HOST_SOURCES))
	clang $(SANITISE) -fsanitize=fuzzer-no-link -no-pie -o $@ $^ $(LIBS)

$(B)/helpers/vmm-faulty: $(B)/host/tests/support/faulty_kvm.o $(HOST_OBJECTS)
	$(CC) $(STATIC) -no-pie -Wl,--wrap=ioctl,--wrap=testbed_run_loop,--wrap=launch_begin -o $@ $^ $(LIBS)

WORLD := $(wildcard tests/world/*.c)
WRAPPED = $(shell sed -n 's/.*WRAPPED.[^,]*, \([a-z_]*\).*/-Wl,--wrap=\1/p' $(WORLD))
$(B)/helpers/vmm-world: $(call objects,host,$(WORLD)) $(HOST_OBJECTS)
	$(CC) -no-pie $(WRAPPED) -o $@ $^ $(LIBS)

$(B)/helpers/statistics $(B)/helpers/fields: $(B)/helpers/%: $(B)/host/tests/support/%.o \
		$(call objects,host,$(LIBRARY_SOURCES))
	$(CC) -no-pie -o $@ $^ $(LIBS)

$(B)/helpers/stepper: $(call objects,host,tests/support/stepper.c $(call sources,asm lib/method))
	$(CC) -no-pie -o $@ $^

$(B)/helpers/restricted $(B)/helpers/usage $(B)/helpers/threads: $(B)/helpers/%: $(B)/host/tests/support/%.o
	$(CC) -static -pthread -o $@ $^

$(B)/helpers/mini-vmm: $(B)/host/tests/support/mini_vmm.o
	$(CC) -o $@ $^

$(B)/helpers/barrier-counter.so: tests/support/barrier_counter.c
	$(CC) -O2 -shared -fPIC -o $@ $<

$(B)/helpers/marker: $(B)/nasm/tests/support/marker.o
	$(LD) -z noexecstack -o $@ $<

$(B)/helpers/five-levels.elf: linker/guest.ld $(GUEST_OBJECTS) $(B)/nasm/tests/support/five_levels.o
	$(LINK_GUEST) -e five_levels

$(B)/helpers/counted-exits.rom: tests/support/counted_exits.asm
	$(NASM) -f bin -o $@ $<

$(B)/helpers/halts.rom: tests/support/halts.asm
	$(NASM) -f bin -o $@ $<

$(B)/helpers/exit-loop.rom: tests/support/exit_loop.asm
	$(NASM) -f bin -o $@ $<
