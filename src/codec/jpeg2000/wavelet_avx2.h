// The inverse 9/7 wavelet, with OpenJPEG's order of operations (ITU-T T.800, annex F).
#pragma once

#include "codec/jpeg2000/code_block.h"

// `subbands` has each level's four subbands in its quarters, and is overwritten. The rows of both
// planes lie `pitch` floats apart, and end in at least 8 spare ones.
void jpeg2000_undo_wavelet_avx2(float *subbands, float *samples, size_t pitch, unsigned width,
                                unsigned height, unsigned levels);
