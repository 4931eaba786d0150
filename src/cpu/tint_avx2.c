#include "cpu/tint.h"

const TintKernels tint_avx2 = {tint_in_bands};
