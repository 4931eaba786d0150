# The test and benchmark programs.
#
# UNIT="transpose scan" links only tests/unit/transpose*.c and tests/unit/scan*.c.
# BENCH does the same for bench/.

chosen_in = $(sort $(foreach name,$(or $(2),*),$(wildcard $(1)/$(name)*.c)))
UNIT_SOURCES := $(wildcard tests/unit/harness/*.c) $(call chosen_in,tests/unit,$(UNIT))

$(BUILD)/unit-tests: $(call objects_of,$(UNIT_SOURCES)) $(LIBRARY_OBJECTS) $(BUILD)/choice
	@echo "  LINK $@"
	@$(LINK) $(UNIT_LIBRARIES)

# Touched only when the choice of files changes.
$(BUILD)/choice: always
	@mkdir -p $(@D)
	@echo "$(UNIT)/$(BENCH)" | cmp -s - $@ || echo "$(UNIT)/$(BENCH)" >$@
