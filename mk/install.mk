# Installing and packaging.

PREFIX ?= /usr/local
DEB_MAINTAINER ?= $(or $(DEBFULLNAME),The ncvtool authors) <$(or $(DEBEMAIL),maintainers@ncvtool.invalid)>

# Each is SOURCE:PLACE, with the place below the prefix.
INSTALLED_DATA := $(foreach page,$(wildcard man/*),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
    $(BUILD)/ncvtool.bash:share/bash-completion/completions/ncvtool \
    $(BUILD)/ncvtool.zsh:share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_ncvtool \
    CHANGELOG.md:share/doc/ncvtool/changelog.md $(BUILD)/copyright:share/doc/ncvtool/copyright

.PHONY: install uninstall dist deb check-install
all: $(BUILD)/ncvtool.bash $(BUILD)/ncvtool.zsh

install: all $(BUILD)/copyright
	install -D $(BUILD)/ncvtool "$(DESTDIR)$(PREFIX)/bin/ncvtool"
	@set -e; for file in $(INSTALLED_DATA); do \
	    install -Dm644 $${file%:*} "$(DESTDIR)$(PREFIX)/$${file#*:}"; \
	done

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/ncvtool"
	@set -e; for file in $(INSTALLED_DATA); do rm -f "$(DESTDIR)$(PREFIX)/$${file#*:}"; done
	@rm -fd "$(DESTDIR)$(PREFIX)/share/doc/ncvtool"

$(BUILD)/completion: $(call objects_of,tools/completion.c) $(LIBRARY_OBJECTS)
	@echo "  LINK $@"
	@$(LINK)

$(BUILD)/ncvtool.bash $(BUILD)/ncvtool.zsh: $(BUILD)/ncvtool.%: $(BUILD)/completion
	@$< $* >$@

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=ncvtool-$(VERSION)/ -o $(BUILD)/ncvtool-$(VERSION).tar.gz HEAD

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/debian/ncvtool PREFIX=/usr
	mk/deb.sh $(BUILD)/deb $(VERSION) "$(DEB_MAINTAINER)"

check-install: all test-programs $(BUILD)/benchmarks
	+@BUILD=$(BUILD) tests/run --install
