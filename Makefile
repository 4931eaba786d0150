# make               the tool, as build/ncvtool, and libncv
# make deps          install what building and `check` need
# make deps-dev      the same, and what `crosscheck`, `goldens` and `lint` need
# make deps-bench    the same, and what `bench` and `bundle` need
# make demo          a pyramid of the sample picture
# make check         the test suite; DEVICE=gpu fails where there is no GPU
# make crosscheck    compare with OpenCV and NumPy
# make check-python  the Python module beside NumPy, torch, torchrun and Ray
# make check-arm     the unit tests and goldens for aarch64, under qemu
# make goldens       rewrite tests/images from tests/goldens
# make fuzz          a short run of the fuzzers; FUZZ_SECONDS=300 for a long one
# make faults        fail each allocation, file operation and CUDA call in turn
# make bench         the benchmarks
# make bundle        one folder that tests and benchmarks on a host with no packages
# make python        the Python module, for PYTHONPATH=build/python
# make wheel         a wheel of the module and the tool, with their libraries
# make install       the tool, libncv, man pages and completions, in PREFIX (/usr/local) below DESTDIR
# make uninstall
# make dist          a tarball of the committed sources
# make deb           a Debian package; needs dpkg-dev
# make check-install try each of these ways to install
# make lint          formatters and linters
#
# CUDA=0             build without the GPU back end (the default without nvcc)
# CUDA=emulated      run the GPU back end on the CPU, for testing
# CUDA_ARCH="86 90"  compute capabilities to compile for, or all (default: this machine's cards;
#                    all for deb, wheel and bundle)
# SANITIZE=address,undefined or SANITIZE=thread
# WERROR=1           make warnings errors
# BUILD=folder       keep several builds side by side

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

VERSION := 0.3.0
BUILD ?= build
VENV ?= .venv
PYTHON := $(VENV)/bin/python

ifneq ($(and $(filter clean deps%,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
# These goals change what later ones find, so each goal gets a make of its own, in order.
.PHONY: $(MAKECMDGOALS) in-order
$(MAKECMDGOALS): in-order
	@:
in-order:
	@set -e; for goal in $(MAKECMDGOALS); do $(MAKE) $$goal; done
else

include mk/build.mk
include $(filter-out mk/build.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all tool demo clean
all: tool libraries

tool: $(BUILD)/ncvtool
ifeq ($(CUDA)$(origin CUDA),0file)
	@echo "nvcc was not found, so $(BUILD)/ncvtool runs on the CPU only."
endif

demo: tool
	$(BUILD)/ncvtool pyramid samples/spheres.png --levels 5 -o $(BUILD)/demo/

clean:
	rm -rf $(BUILD)

endif
