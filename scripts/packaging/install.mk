# make install, make uninstall. `sampler record` looks for the agent in ../lib, so the directories
# below keep their places under PREFIX.
PREFIX ?= /usr/local
INSTALL ?= install
ROOT = $(DESTDIR)$(PREFIX)
MAN_BUILD := $(BUILD)/man
PACKAGING := scripts/packaging
COMPLETIONS := share/bash-completion/completions

.PHONY: install uninstall
# The pages come from --help, so a cross build needs a `sampler` that runs here.
MAN_SAMPLER ?= $(if $(IS_CROSS),build,$(BUILD))/sampler
$(MAN_BUILD)/sampler.1: $(MAN_SAMPLER) scripts/sampler-push $(wildcard $(PACKAGING)/man*)
	$(RM) $(@D)/sampler*.1
	$(PACKAGING)/man-pages $(MAN_SAMPLER) $(@D)

# The loader finds a bare LD_PRELOAD=libsampler.so in /usr/local/lib only through its cache.
refresh_loader_cache = $(if $(DESTDIR),,PATH="$$PATH:/sbin"; \
    if [ -w /etc/ld.so.cache ] && ldconfig -NXv 2>/dev/null | grep -q "^$(PREFIX)/lib:"; then \
        ldconfig; \
    fi)

install: all $(MAN_BUILD)/sampler.1
	$(INSTALL) -D -t "$(ROOT)/bin" $(BUILD)/sampler scripts/sampler-push
	$(INSTALL) -D -m 644 -t "$(ROOT)/lib" $(BUILD)/libsampler.so
	$(INSTALL) -D -m 644 -t "$(ROOT)/include" agent/include/sampler.h
	$(INSTALL) -D -m 644 -t "$(ROOT)/share/man/man1" $(MAN_BUILD)/*.1
	$(INSTALL) -D -m 644 $(PACKAGING)/completion.bash "$(ROOT)/$(COMPLETIONS)/sampler"
	ln -sf sampler "$(ROOT)/$(COMPLETIONS)/sampler-push"
	sed 's|@PREFIX@|$(subst $() ,\\ ,$(PREFIX))|; s|@VERSION@|$(VERSION)|' $(PACKAGING)/sampler.pc.in | \
	    $(INSTALL) -D -m 644 /dev/stdin "$(ROOT)/share/pkgconfig/sampler.pc"
	@$(refresh_loader_cache)

# By name, so that no other program's sampler-*.1 goes with them.
MAN_PAGES = sampler sampler-push \
    $(addprefix sampler-,$(shell sed -n 's/^const struct command \(.*\)_command = .*/\1/p' symbolizer/cli/*.c))
INSTALLED = bin/sampler bin/sampler-push lib/libsampler.so include/sampler.h \
    share/pkgconfig/sampler.pc $(COMPLETIONS)/sampler $(COMPLETIONS)/sampler-push \
    $(MAN_PAGES:%=share/man/man1/%.1)

uninstall:
	$(RM) $(INSTALLED:%="$(ROOT)/%")
	@$(refresh_loader_cache)
