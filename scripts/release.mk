# What leaves the checkout: the boot image, an installation, and the release files.

.PHONY: iso install uninstall dist results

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
	install -D -m 644 -t "$(ROOT)/share/doc/exitbench" LICENSE README.md CHANGELOG.md scripts/fleet.yml
	install -D -m 644 -t "$(ROOT)/share/doc/exitbench/docs" docs/*.md docs/*.svg docs/minimal.c
	install -D -m 644 -t "$(ROOT)/share/doc/exitbench/results" results/finding.json
	install -D -m 644 -t "$(ROOT)/share/doc/exitbench/docs/recipes" docs/recipes/*.md
	find "$(ROOT)/share/doc/exitbench" -type f -exec sed -i -e 's,\./vmm,exitbench,g' \
		-e 's,scripts/fleet.yml,$(PREFIX)/share/doc/exitbench/fleet.yml,' \
		-e 's,\[man page\](docs/exitbench.1),man page,' {} +

uninstall:
	rm -f "$(ROOT)/bin/exitbench" "$(ROOT)/share/man/man1/exitbench.1" \
		"$(ROOT)/share/bash-completion/completions/exitbench"
	rm -rf "$(ROOT)/share/doc/exitbench"

results: vmm
	scripts/results-table >$(B)/results.md
	sed -i -e '/start of make results/,/end of make results/{/<!--/!d}' \
		-e '/start of make results/r $(B)/results.md' docs/status.md
	scripts/finding-chart >docs/finding.svg

dist: vmm
	scripts/make-dist $(VERSION) "$(or $(DIST),dist)"
