# The CPU build for aarch64, tested under qemu. `char` is unsigned there, and multiplies and adds fuse.

ARM_ROOT ?= $(abspath $(VENV))-arm64
ARM_BUILD := $(BUILD)/arm
ARM_LIBRARY_FOLDERS := $(addprefix $(ARM_ROOT)/,usr/lib/aarch64-linux-gnu lib/aarch64-linux-gnu)
# The Bats files that compare with goldens.
ARM_TESTS ?= convert copy drawrects fill heif jpeg2000 png_write pyramid resize scan slides transpose

.PHONY: check-arm
check-arm: $(BUILD)/pixels
	@packages="$(filter lib%-dev zlib%,$(BUILD_PACKAGES) $(CHECK_PACKAGES))"; \
	echo "$$packages" | cmp -s - $(ARM_ROOT)/packages || \
	    { mk/arm-sysroot.sh $(ARM_ROOT) $$packages && echo "$$packages" >$(ARM_ROOT)/packages; }
	$(MAKE) BUILD=$(ARM_BUILD)/programs CUDA=0 CC="aarch64-linux-gnu-gcc --sysroot=$(ARM_ROOT)" \
	    CPPFLAGS="-idirafter $(ARM_ROOT)/usr/include/aarch64-linux-gnu" \
	    LDFLAGS="$(foreach folder,$(ARM_LIBRARY_FOLDERS),-L$(folder) -Wl,-rpath-link=$(folder))" \
	    $(ARM_BUILD)/programs/ncvtool $(ARM_BUILD)/programs/unit-tests
	@for name in ncvtool unit-tests; do \
	    printf '#!/bin/sh\nUNDER_QEMU=1 exec qemu-aarch64 -L "%s" "%s" "$$@"\n' "$(ARM_ROOT)" \
	        "$(abspath $(ARM_BUILD))/programs/$$name" >$(ARM_BUILD)/$$name; \
	    chmod +x $(ARM_BUILD)/$$name; \
	done
	@cp $< $(ARM_BUILD)
	@BUILD=$(ARM_BUILD) DEVICE=cpu tests/run --unit
	@BUILD=$(ARM_BUILD) DEVICE=cpu tests/run --bats $(ARM_TESTS)
