# Installing and packaging.

PREFIX ?= /usr/local
# This is below the prefix.
LIBRARY_FOLDER ?= lib
DEB_MAINTAINER ?= $(or $(DEBFULLNAME),The ncvtool authors) <$(or $(DEBEMAIL),maintainers@ncvtool.invalid)>

# Each is SOURCE:PLACE, with the place below the prefix.
INSTALLED_DATA = $(foreach page,$(wildcard man/*),$(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
    $(BUILD)/ncvtool.bash:share/bash-completion/completions/ncvtool \
    $(BUILD)/ncvtool.zsh:share/zsh/$(if $(filter /usr,$(PREFIX)),vendor-completions,site-functions)/_ncvtool \
    src/api/ncv.h:include/ncv.h $(BUILD)/libncv.a:$(LIBRARY_FOLDER)/libncv.a \
    $(BUILD)/$(SONAME):$(LIBRARY_FOLDER)/$(SONAME) \
    CHANGELOG.md:share/doc/ncvtool/changelog.md $(BUILD)/copyright:share/doc/ncvtool/copyright
INSTALLED_LIBRARIES = $(DESTDIR)$(PREFIX)/$(LIBRARY_FOLDER)
# The loader finds the libraries of /usr/local only through its cache.
UPDATE_LOADER_CACHE = $(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX)),$(if $(AS_ROOT),,/sbin/ldconfig)))

.PHONY: install uninstall dist deb check-install
all: $(BUILD)/ncvtool.bash $(BUILD)/ncvtool.zsh

install: all $(BUILD)/copyright
	install -D $(BUILD)/ncvtool "$(DESTDIR)$(PREFIX)/bin/ncvtool"
	@set -e; for file in $(INSTALLED_DATA); do \
	    install -Dm644 $${file%:*} "$(DESTDIR)$(PREFIX)/$${file#*:}"; \
	done
	@ln -sf $(SONAME) "$(INSTALLED_LIBRARIES)/libncv.so"
	@sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBRARY_FOLDER@|$(LIBRARY_FOLDER)|; s|@VERSION@|$(VERSION)|' \
	    -e 's|@PRIVATE_LIBRARIES@|$(PRIVATE_LIBRARIES)|' mk/ncv.pc.in \
	    | install -Dm644 /dev/stdin "$(INSTALLED_LIBRARIES)/pkgconfig/ncv.pc"
	@$(UPDATE_LOADER_CACHE)

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/ncvtool"
	@rm -f "$(INSTALLED_LIBRARIES)/libncv.so" "$(INSTALLED_LIBRARIES)/pkgconfig/ncv.pc"
	@set -e; for file in $(INSTALLED_DATA); do rm -f "$(DESTDIR)$(PREFIX)/$${file#*:}"; done
	@rm -fd "$(DESTDIR)$(PREFIX)/share/doc/ncvtool"
	@$(UPDATE_LOADER_CACHE)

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
	$(MAKE) install CUDA_ARCH="$(CUDA_ARCH)" DESTDIR=$(BUILD)/deb/debian/ncvtool PREFIX=/usr \
	    LIBRARY_FOLDER=lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	mk/deb.sh $(BUILD)/deb $(VERSION) "$(DEB_MAINTAINER)"

check-install: all wheel test-programs $(BUILD)/benchmarks
	+@BUILD=$(BUILD) VENV=$(VENV) tests/run --install
