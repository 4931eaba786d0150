# CUDA=emulated: the GPU back end compiled by the host's C++ compiler. See README.md here.

INCLUDES += -Itests/emulator
DEFINES += -DCUDA_EMULATED
SOURCES += $(wildcard tests/emulator/*.c)
# A GPU faults on a misaligned access that the CPU would forgive.
ALIGNMENT_CHECKS := -fsanitize=alignment -fno-sanitize-recover=all
COMPILE_CUDA = $(LAUNCHER) $(CXX) -x c++ -std=c++17 -O1 -g1 -fno-exceptions -fno-strict-aliasing \
    -Wall -Wextra -Wno-unknown-pragmas -Wno-maybe-uninitialized $(if $(WERROR),-Werror) \
    $(HOST_FLAGS) $(ALIGNMENT_CHECKS) $(DEFINES) $(INCLUDES) -include cuda_runtime.h \
    $(addprefix -include ,$(sort $(wildcard tests/emulator/intrinsics_*.h)))
LINKER := $(CXX) $(ALIGNMENT_CHECKS)
