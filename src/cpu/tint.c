#include "cpu/tint.h"

const TintKernels tint_plain = {tint_in_bands};
