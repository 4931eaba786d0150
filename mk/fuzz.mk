# The fuzzers. Only the parsers are compiled again, by clang; the rest is the build's own.

FUZZ_CC ?= clang
FUZZ_FLAGS := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZED := $(filter-out %/main.c %_library.c $(CUDA_SOURCES),$(filter src/codec/% src/rects/% src/cli/% \
    src/archive/% src/outputs/packs/sample_json.c \
    src/ops/value.c src/commands/fill.c src/commands/rect_option.c src/base/paths.c \
    src/outputs/names/naming.c src/outputs/names/expansion.c,$(SOURCES)))
FUZZ_OBJECTS := $(patsubst %,$(BUILD)/obj/fuzzed/%.o,$(FUZZED) $(wildcard tests/fuzz/*.c))

.PHONY: fuzz
fuzz: $(BUILD)/fuzz
	@BUILD=$(BUILD) CUDA=$(CUDA) tests/fuzz/run $(TESTS)

$(BUILD)/fuzz: $(FUZZ_OBJECTS) $(filter-out $(call objects_of,$(FUZZED)),$(LIBRARY_OBJECTS))
	@echo "  LINK $@"
	@$(FUZZ_CC) $(FUZZ_FLAGS) -pthread -o $@ $^ $(LIBRARIES)

$(BUILD)/obj/fuzzed/%.c.o: %.c $(BUILD)/flags
	@echo "  CC   $< for fuzzing"
	@mkdir -p $(@D)
	@$(LAUNCHER) $(FUZZ_CC) -std=c11 -O1 -gline-tables-only $(FUZZ_FLAGS) $(DEFINES) $(INCLUDES) \
	    $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS)) -MMD -MP -c $< -o $@
