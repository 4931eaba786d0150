# Compiling and linking the tool.

NVCC ?= $(firstword $(shell command -v nvcc) $(wildcard /usr/local/cuda/bin/nvcc))
CUDA ?= $(if $(NVCC),1,0)
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

# The checks that a sanitizer inserts make GCC give false warnings.
ifneq ($(SANITIZE),)
override WERROR :=
endif
CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g1
WARNINGS := -Wall -Wextra -Wconversion -Wshadow $(if $(WERROR),-Werror)
DEFINES := -D_GNU_SOURCE -DNCVTOOL_VERSION='"$(VERSION)"'
INCLUDES := -Isrc
LIBRARIES := -ldeflate -ljpeg -lexif -lyajl -lexpat -lcsv -lyaml -lresolv -ltiff -lwebp -lwebpdemux \
    -lwebpmux -lisal -lzstd -llzma -lm -ldl
# Plain C is the specification, so neither compiler may fuse a multiply and an add by itself.
HOST_FLAGS := -pthread -ffp-contract=off -fno-math-errno
# One set of objects serves the tool and the libraries. A library exports nothing but its interface,
# so the compiler may inline as it does in a program.
HOST_FLAGS += -fPIC -fno-semantic-interposition
AVX2_FLAGS := -mavx2 -mfma -mbmi -mbmi2 -mlzcnt -mpclmul
LINKER := $(CC)

# A file's name says which builds take it.
ALL_SOURCES := $(sort $(wildcard $(addprefix src/,*/*.c */*.cu */*/*.c */*/*.cu)))
AVX2_SOURCES := $(filter %_avx2.c,$(ALL_SOURCES))
NO_CUDA_SOURCES := $(filter %absent.c,$(ALL_SOURCES))
CUDA_SOURCES := $(filter-out $(NO_CUDA_SOURCES),$(filter src/gpu/% %.cu,$(ALL_SOURCES)))
SOURCES := $(filter-out $(AVX2_SOURCES) $(NO_CUDA_SOURCES) $(CUDA_SOURCES),$(ALL_SOURCES))

ifeq ($(MACHINE),x86_64)
DEFINES += -DHAVE_AVX2
SOURCES += $(AVX2_SOURCES)
endif

ifneq ($(SANITIZE),)
HOST_FLAGS += -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif

ifeq ($(CUDA),0)
SOURCES += $(NO_CUDA_SOURCES)
else
DEFINES += -DHAVE_CUDA
SOURCES += $(CUDA_SOURCES)
endif

ifeq ($(CUDA),1)
KNOWN_ARCH := $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code))
# Each architecture takes about two minutes of one core, so a build for this machine has only its own
# cards. Without a card it has no machine code, but only PTX for the oldest, which every card can compile.
LOCAL_ARCH = $(filter $(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d .),$(KNOWN_ARCH))
CUDA_ARCH ?= $(if $(filter deb wheel bundle,$(MAKECMDGOALS)),all,$(LOCAL_ARCH))
# `all` is Turing, Ampere and Ada, Hopper and both kinds of Blackwell, as far as nvcc knows them.
# Machine code serves every later card of the same major version, but no Jetson, so Orin gets its own.
EVERY_ARCH := $(filter 75 80 $(if $(filter aarch64,$(MACHINE)),87) 90 100 120,$(KNOWN_ARCH))
BUILT_ARCH := $(patsubst all,$(EVERY_ARCH),$(CUDA_ARCH))
# Any later GPU compiles this as it starts. No kernel needs more than Ampere has.
PTX_ARCH := $(firstword $(filter 80,$(BUILT_ARCH)) $(BUILT_ARCH) 75)
CUDA_HOME ?= $(shell $(NVCC) --dryrun -c -x cu /dev/null 2>&1 | sed -n 's/^.\$$ TOP=//p')
CUDA_HOME := $(abspath $(CUDA_HOME))
INCLUDES += $(if $(wildcard $(CUDA_HOME)/include),-isystem $(CUDA_HOME)/include)
# `make deps` puts NPP here if the toolkit came without it.
NVIDIA_WHEELS := $(abspath $(wildcard $(VENV)/lib/python*/site-packages/nvidia/cu[0-9]*))
LAST_INCLUDES := $(foreach folder,$(NVIDIA_WHEELS),-idirafter $(folder)/include)
has_header = $(wildcard $(addsuffix /include/$(1),$(CUDA_HOME) $(NVIDIA_WHEELS)) /usr/include/$(1))
DEFINES += $(if $(call has_header,nppi.h),-DHAVE_NPP)
# conda's toolkit has lib where NVIDIA's has lib64.
CUDA_LIBRARY_FOLDERS := $(wildcard $(CUDA_HOME)/lib64 $(CUDA_HOME)/lib/libcudart_static.a)
CUDA_LIBRARY_FOLDERS := $(CUDA_LIBRARY_FOLDERS:%/libcudart_static.a=%)
LIBRARIES += $(addprefix -L,$(CUDA_LIBRARY_FOLDERS)) -lcudart_static -lrt -Wl,-Bstatic -lstdc++ -Wl,-Bdynamic
comma := ,
# This compression is slow, so only a build for every card gets it. Every driver that runs CUDA 13 can
# unpack it; not every one for CUDA 12 can.
SMALLEST_FATBIN := $(if $(filter all,$(CUDA_ARCH)),$(shell \
    $(NVCC) --version | grep -q 'release 1[3-9]' && echo --compress-mode=size))
NVCC_FLAGS := -std=c++17 -O2 --fmad=false -Xfatbin -compress-all $(SMALLEST_FATBIN) \
    -Xcompiler -Wall,-Wextra,-ffp-contract=off,-fno-exceptions,-fPIC,-fno-semantic-interposition \
    $(if $(WERROR),-Werror all-warnings) \
    $(foreach arch,$(BUILT_ARCH),-gencode arch=compute_$(arch)$(comma)code=sm_$(arch)) \
    -gencode arch=compute_$(PTX_ARCH),code=compute_$(PTX_ARCH)
COMPILE_CUDA = $(LAUNCHER) $(NVCC) $(NVCC_FLAGS) $(DEFINES) $(INCLUDES)
endif

ifeq ($(CUDA),emulated)
include tests/emulator/emulator.mk
endif

# LAUNCHER=ccache caches both compilers.
COMPILE_C = $(LAUNCHER) $(CC) -std=c11 $(WARNINGS) $(HOST_FLAGS) $(CFLAGS) $(CPPFLAGS) $(DEFINES) \
    $(INCLUDES) $(LAST_INCLUDES)
LINK = $(LINKER) $(HOST_FLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o,$^) $(LIBRARIES)

# The C files of a folder whose names start with any of the given words; all, if none is given.
chosen_in = $(sort $(foreach name,$(or $(2),*),$(wildcard $(1)/$(name)*.c)))
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(1))
OBJECTS := $(call objects_of,$(SOURCES))
# Everything but main(), for test programs and benchmarks.
LIBRARY_OBJECTS := $(filter-out %/main.c.o,$(OBJECTS))

$(BUILD)/ncvtool: $(OBJECTS)
	@echo "  LINK $@"
	@$(LINK)

# Its loops are short, and gain a tenth.
$(call objects_of,src/cpu/resize_avx2.c): FILE_FLAGS += -funroll-loops

# stb shifts and multiplies signed numbers past their range, and expects them to wrap.
$(BUILD)/obj/src/codec/stb/stb_library.c.o: FILE_FLAGS += -fwrapv -fno-sanitize=undefined

$(BUILD)/obj/%.c.o: %.c $(BUILD)/flags
	@echo "  CC   $<"
	@mkdir -p $(@D)
	@$(COMPILE_C) $(if $(filter %_avx2.c,$<),$(AVX2_FLAGS)) $(FILE_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/flags
	@echo "  CUDA $<"
	@mkdir -p $(@D)
	@$(COMPILE_CUDA) $(FILE_FLAGS) -MMD -MP -MF $(@:.o=.d) -c $< -o $@

# Touched only when the flags change, so that changing CUDA or SANITIZE rebuilds everything.
.PHONY: always
$(BUILD)/flags: always
	@mkdir -p $(@D)
	@echo "$(subst ",,$(COMPILE_C) $(COMPILE_CUDA) $(LDFLAGS))" >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
