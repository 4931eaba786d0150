# libncv, shared and static. Both show nothing but the functions of ncv.h.

# This rises when a program that was linked to the old library would not work with the new one.
ABI := 0
SONAME := libncv.so.$(ABI)
ENGINE_OBJECTS := $(filter-out $(BUILD)/obj/src/cli/%,$(OBJECTS))
# Threads of the CUDA runtime outlive every call, so the code must never be unloaded.
LINK_SHARED = $(LINK) -shared -Wl,-z,defs,-z,nodelete,--version-script=$(filter %.map,$^)

.PHONY: libraries
libraries: $(BUILD)/libncv.so $(BUILD)/libncv.a

$(BUILD)/$(SONAME): $(ENGINE_OBJECTS) mk/libncv.map
	@echo "  LINK $@"
	@$(LINK_SHARED) -Wl,-soname=$(SONAME)

$(BUILD)/libncv.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

# The archive has a single object, so a linker cannot leave out the codecs and commands that only a
# registry refers to. The CUDA runtime goes into it too, where it cannot clash with a program's own.
$(BUILD)/libncv.a: $(ENGINE_OBJECTS) mk/registries.ld
	@echo "  LINK $@"
	@$(CC) -r -nostdlib -Wl,--force-group-allocation,-T,mk/registries.ld -o $(BUILD)/ncv.o \
	    $(ENGINE_OBJECTS) $(filter -L% -lcudart_static,$(LIBRARIES))
	@$(OBJCOPY) --wildcard --keep-global-symbol='ncv_*' --strip-debug $(BUILD)/ncv.o
	@rm -f $@ && $(AR) rcsD $@ $(BUILD)/ncv.o && rm $(BUILD)/ncv.o

OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
# A program that takes the archive has to name these too.
PRIVATE_LIBRARIES = -pthread $(filter-out -lcudart_static,$(filter -l%,$(LIBRARIES)))
