# Formatters and linters. The compilers' own warnings are errors under WERROR=1.

files_named = $(sort $(shell find $(1) -type f \( $(foreach pattern,$(2),-name '$(pattern)' -o) -false \)))
C_FAMILY = $(call files_named,src python tests bench tools,*.c *.h *.cu *.cuh)
SCRIPTS = .ci/run $(call files_named,mk tests bench,run *.sh *.bash *.bats)
# stb_library.c holds none of this project's code.
TIDIED := $(filter-out %/stb_library.c,$(filter %.c,$(SOURCES))) \
    $(call files_named,python tests/unit tests/tools tests/fuzz bench tools,*.c)

.PHONY: lint lint-format lint-includes lint-shell lint-man lint-python format
lint: lint-format lint-includes lint-shell lint-man lint-python $(TIDIED:%=tidy/%)

lint-format:
	@clang-format --dry-run --Werror $(C_FAMILY)

lint-includes:
	@awk -f mk/includes.awk $(filter src/%,$(C_FAMILY))
	@# A module is the files that share a stem. tsort fails on a circle, and names its members.
	@grep -Ho '^#include "[a-z_0-9/]*' $(filter src/%,$(C_FAMILY)) \
	    | sed -E 's|^src/([^.]*)[^"]*"|\1 |' | tsort >/dev/null

lint-shell:
	@shellcheck $(SCRIPTS)

lint-man:
	@mandoc -Tlint -Wwarning man/*

lint-python:
	@$(PYTHON) -m ruff check --quiet
	@$(PYTHON) -m ruff format --quiet --diff
	@$(PYTHON) -m mypy --no-error-summary

# One file: make tidy/src/ops/scan.c
tidy/%: % always
	@clang-tidy --quiet $< -- -std=c11 -fno-caret-diagnostics $(DEFINES) $(INCLUDES) \
	    $(LAST_INCLUDES) $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS)) $(FILE_FLAGS)

format:
	@clang-format -i $(C_FAMILY)
	@$(PYTHON) -m ruff format --quiet
