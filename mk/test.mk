# The tests. docs/testing.md describes them.
#
# UNIT="transpose scan" links only tests/unit/transpose*.c and tests/unit/scan*.c.
# TESTS="transpose scan" runs only the tests whose names start so.

UNIT_SOURCES := $(wildcard tests/unit/harness/*.c) $(call chosen_in,tests/unit,$(UNIT))

TEST_LIBRARIES := -lpng -lz -lzopfli

.PHONY: test-programs check goldens crosscheck check-python
test-programs: $(BUILD)/ncvtool $(BUILD)/unit-tests $(BUILD)/pixels $(BUILD)/odd_file_system.so

check: test-programs
	@BUILD=$(BUILD) tests/run $(if $(filter emulated,$(CUDA)),--quick) $(or $(TESTS),$(UNIT))

goldens:
	$(PYTHON) -m tests.goldens $(TESTS)

# Not every crosscheck has goldens of its name.
CHECK_GOLDENS = $(PYTHON) -m tests.goldens --check
CHOSEN_GOLDENS = $(basename $(notdir $(wildcard $(TESTS:%=tests/goldens/%.py))))
crosscheck: $(BUILD)/ncvtool
	$(if $(TESTS),$(if $(CHOSEN_GOLDENS),$(CHECK_GOLDENS) $(CHOSEN_GOLDENS)),$(CHECK_GOLDENS))
	BUILD=$(BUILD) $(PYTHON) -m pytest -q $(foreach name,$(TESTS),tests/crosscheck/$(name)*.py)

check-python: $(BUILD)/ncvtool python
	BUILD=$(BUILD) $(PYTHON) -m pytest -q $(or $(TESTS:%=tests/python/%*.py),tests/python)

$(BUILD)/pixels: $(call objects_of,tests/tools/pixels.c tests/tools/picture.c)
	@echo "  LINK $@"
	@$(LINK) -lpng

# It is loaded into programs built with any sanitizer, so it has none.
$(BUILD)/odd_file_system.so: tests/tools/odd_file_system.c
	@echo "  CC   $<"
	@mkdir -p $(@D)
	@$(CC) -std=c11 $(WARNINGS) -D_GNU_SOURCE -shared -fPIC -o $@ $< -ldl

$(BUILD)/unit-tests: $(call objects_of,$(UNIT_SOURCES)) $(LIBRARY_OBJECTS) $(BUILD)/choice
	@echo "  LINK $@"
	@$(LINK) $(TEST_LIBRARIES)

# Touched only when the choice of files changes.
$(BUILD)/choice: always
	@mkdir -p $(@D)
	@echo "$(UNIT)/$(BENCH)" | cmp -s - $@ || echo "$(UNIT)/$(BENCH)" >$@
