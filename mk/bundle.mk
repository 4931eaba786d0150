# One relocatable folder that tests and benchmarks on a host with no packages and no network.

BUNDLE := $(BUILD)/bundle
BUNDLED_PROGRAMS := $(addprefix $(BUILD)/,pixels odd_file_system.so tests-and-benchmarks)
BUNDLED_TOOLS = $(shell command -v jq; command -v pngcheck)
BUNDLED_PHOTOS := $(wildcard $(addprefix /usr/share/libjxl-testdata/jxl/flower/,flower.png \
    flower.png.im_q85_420.jpg) /usr/share/backgrounds/mate/nature)
# ncvtool loads these only when it needs them, so ldd does not list them. libheif and OpenSlide
# are left to the host, since each needs many megabytes of other libraries.
LOADED_LIBRARIES = $(foreach name,liblcms2.so.2 libarchive.so.13 libopenjp2.so.7,$(abspath $(shell $(CC) -print-file-name=$(name))))
BATS_ROOT ?= $(abspath $(realpath $(shell command -v bats))/../..)

.PHONY: bundle
bundle: $(BUNDLED_PROGRAMS) python $(BUILD)/copyright
	rm -rf $(BUNDLE)
	mkdir -p $(addprefix $(BUNDLE)/,build bin lib libexec photos)
	install -s $(BUNDLED_PROGRAMS) $(BUNDLE)/build
	@# The tool is the one inside the Python module, so that both share one copy of the kernels.
	tar c -C $(BUILD) --exclude=__pycache__ python | tar x -C $(BUNDLE)/build
	cd $(BUNDLE)/build/python/ncvtool && strip --strip-unneeded *.so ncvtool
	ln -s python/ncvtool/ncvtool $(BUNDLE)/build/ncvtool
	mv $(BUNDLE)/build/tests-and-benchmarks $(BUNDLE)/build/unit-tests
	install mk/bundle-benchmarks.sh $(BUNDLE)/build/benchmarks
	cp $(BUNDLED_TOOLS) $(BATS_ROOT)/bin/bats $(BUNDLE)/bin
	cp -r $(BATS_ROOT)/lib/bats-core $(BUNDLE)/lib
	cp -r $(BATS_ROOT)/libexec/bats-core $(BUNDLE)/libexec
	@# The C runtime must match the host's loader, so it stays behind.
	ldd $(BUNDLED_PROGRAMS) $(BUILD)/python/ncvtool/libncvtool.so $(BUNDLED_TOOLS) $(LOADED_LIBRARIES) \
	    | awk '$$2 == "=>" && $$1 !~ /^lib(c|m|dl|rt|pthread|gcc_s)\.so/ { print $$3 }' \
	    | sort -u >$(BUILD)/bundled-libraries
	printf '%s\n' $(LOADED_LIBRARIES) >>$(BUILD)/bundled-libraries
	xargs cp -t $(BUNDLE)/lib <$(BUILD)/bundled-libraries
	install -Dm644 $(BUILD)/copyright $(BUNDLE)/notices/ncvtool
	xargs mk/bundle-notices.sh $(BUNDLE)/notices $(BUNDLED_TOOLS) $(BATS_ROOT)/bin/bats \
	    $(BUNDLED_PHOTOS) <$(BUILD)/bundled-libraries
	$(if $(BUNDLED_PHOTOS),cp -r $(BUNDLED_PHOTOS) $(BUNDLE)/photos,@echo "No photos to benchmark with: make deps-bench")
	tar c --exclude='*.[ch]' --exclude=__pycache__ tests bench samples pyproject.toml LICENSE \
	    $(wildcard README.md man docs) | tar x -C $(BUNDLE)
	install mk/bundle-run.sh $(BUNDLE)/run
	install mk/bundle-ncvtool.sh $(BUNDLE)/ncvtool
	@du -sh $(BUNDLE)

# One program for both, since each would carry all kernels for every GPU.
$(BUILD)/tests-and-benchmarks: $(BUILD)/unit-tests $(BUILD)/benchmarks $(call objects_of,tools/tests_and_benchmarks.c)
	objcopy --redefine-sym main=run_unit_tests $(call objects_of,tests/unit/harness/main.c) $@-tests.o
	objcopy --redefine-sym main=run_benchmarks $(call objects_of,bench/harness/main.c) $@-benchmarks.o
	@$(LINK) $@-tests.o $@-benchmarks.o $(LIBRARY_OBJECTS) \
	    $(call objects_of,$(filter-out %/main.c,$(sort $(UNIT_SOURCES) $(BENCH_SOURCES)))) \
	    $(LIBRARIES) $(TEST_LIBRARIES) $(BENCH_PATHS)
