// Prepares a JPEG file for the GPU's decoder.
#pragma once

#include "codec/jpeg/decode_gpu.h"

// Whether its headers are of a kind that the GPU decodes.
bool jpeg_can_stage(Bytes file);

// The scan of such a file, in the arena of `host`. Whatever else is unusual fails as
// FAILURE_DECLINED, for libjpeg-turbo to judge.
JpegScan jpeg_stage(Executor *host, Bytes file);
