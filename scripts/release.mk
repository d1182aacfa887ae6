# What leaves the checkout: the boot image, an installation, and the release files.

.PHONY: iso install uninstall dist

PREFIX ?= /usr/local
ROOT = $(DESTDIR)$(PREFIX)

iso:
	@scripts/packages check iso
	@$(MAKE) --no-print-directory all
	scripts/make-iso exitbench.iso '$(OPTIONS)$(if $(MITIGATION), mitigation=$(MITIGATION))'

install: vmm
	install -D -s -m 755 vmm "$(ROOT)/bin/exitbench"
	install -D -m 644 docs/exitbench.1 "$(ROOT)/share/man/man1/exitbench.1"
	install -D -m 644 scripts/completion.bash "$(ROOT)/share/bash-completion/completions/exitbench"
	install -D -m 644 -t "$(ROOT)/share/doc/exitbench" LICENSE README.md scripts/fleet.yml
	install -D -m 644 -t "$(ROOT)/share/doc/exitbench/docs" docs/*.md
	install -D -m 644 -t "$(ROOT)/share/doc/exitbench/docs/recipes" docs/recipes/*.md

uninstall:
	rm -f "$(ROOT)/bin/exitbench" "$(ROOT)/share/man/man1/exitbench.1" \
		"$(ROOT)/share/bash-completion/completions/exitbench"
	rm -rf "$(ROOT)/share/doc/exitbench"

dist: vmm
	scripts/make-dist $(VERSION) "$(or $(DIST),dist)"
