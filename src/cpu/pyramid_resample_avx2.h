#pragma once

#include "kernels/pyramid.h"

void resample_avx2(Executor *exec, const Resampling *job);
