# The benchmarks. BENCH="transpose scan" links and runs only those whose names start so.

BENCH_SOURCES := $(wildcard bench/harness/*.c) tests/unit/harness/content.c \
    $(call chosen_in,bench,$(BENCH))

ifeq ($(CUDA),1)
# Where NPP is looked for at run time.
BENCH_PATHS := $(addprefix -Wl$(comma)-rpath=,$(CUDA_LIBRARY_FOLDERS) $(addsuffix /lib,$(NVIDIA_WHEELS)))
endif

.PHONY: bench
bench: $(BUILD)/ncvtool $(BUILD)/benchmarks python
	@BUILD=$(BUILD) PYTHON=$(PYTHON) bench/run $(BENCH)

$(BUILD)/benchmarks: $(call objects_of,$(BENCH_SOURCES)) $(LIBRARY_OBJECTS) $(BUILD)/choice
	@echo "  LINK $@"
	@$(LINK) $(BENCH_PATHS)
