# The Python module, and its wheel.
#
# MODULE_PYTHON=program  the Python whose headers are used; the module runs on any from 3.11 on

MODULE_PYTHON ?= python3
MODULE := $(BUILD)/python/ncvtool
MODULE_SOURCES := $(wildcard python/native/*.c)
MODULE_FLAGS = -DPy_LIMITED_API=0x030b0000 -fvisibility=hidden \
    -isystem $(shell $(MODULE_PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')
BESIDE_THE_ENGINE = -Wl,-rpath='$$ORIGIN' $(MODULE)/libncvtool.so

.PHONY: python wheel python-advice
python: $(addprefix $(MODULE)/,_native.abi3.so ncvtool) \
    $(patsubst python/%,$(BUILD)/python/%,$(wildcard python/ncvtool/*.*))

wheel: python $(BUILD)/copyright $(BUILD)/without_jbig.so
	@rm -f $(BUILD)/ncvtool-*.whl
	$(MODULE_PYTHON) -B python/packing/backend.py $(BUILD)

# pip shows this when a build has failed.
python-advice:
	@echo "The build failed. If a header or a library was missing, then on Debian or Ubuntu run:"
	@echo "    sudo apt-get install $(strip $(BUILD_PACKAGES)) python3-dev"

$(call objects_of,$(MODULE_SOURCES)) $(MODULE_SOURCES:%=tidy/%): FILE_FLAGS += $(MODULE_FLAGS)

# The module and the command share this library, so that a wheel carries the kernels once.
$(MODULE)/libncvtool.so: $(OBJECTS) python/libncvtool.map
	@echo "  LINK $@"
	@mkdir -p $(@D)
	@$(LINK_SHARED) -Wl,-soname=libncvtool.so

$(MODULE)/ncvtool: $(MODULE)/libncvtool.so
	@echo "  LINK $@"
	@$(LINKER) $(HOST_FLAGS) $(LDFLAGS) -o $@ $(BESIDE_THE_ENGINE)

$(MODULE)/_native.abi3.so: $(call objects_of,$(MODULE_SOURCES)) $(MODULE)/libncvtool.so
	@echo "  LINK $@"
	@$(LINKER) $(HOST_FLAGS) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) $(BESIDE_THE_ENGINE)

$(MODULE)/%: python/ncvtool/%
	@install -Dm644 $< $@

$(BUILD)/without_jbig.so: $(call objects_of,python/packing/without_jbig.c)
	@echo "  LINK $@"
	@$(CC) $(LDFLAGS) -shared -o $@ $<
