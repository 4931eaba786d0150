# The tool with a seam that makes its calls fail, and the sweep that fails each of them in turn.

FAULT_SOURCES := $(filter-out $(if $(filter 0,$(CUDA)),%/gpu.c),$(wildcard tests/faults/*.c))
FAULT_OBJECTS := $(call objects_of,$(FAULT_SOURCES))

.PHONY: faults
faults: $(BUILD)/ncvtool-faults
	@python3 tests/faults/sweep.py $< $(TESTS)

# Each function that the seam defines as __wrap_NAME takes the place of NAME.
$(BUILD)/ncvtool-faults: $(OBJECTS) $(FAULT_OBJECTS)
	@echo "  LINK $@"
	@$(LINK) $$(nm $(FAULT_OBJECTS) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')
