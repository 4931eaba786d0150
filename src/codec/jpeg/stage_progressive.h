// This prepares a progressive JPEG file for the GPU's decoder.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/progressive_gpu.h"

// Lays out the scans of a file that jpeg_decodes_on_gpu has accepted, in the arena of `host`.
// Anything unusual fails as FAILURE_DECLINED, which leaves the file to libjpeg-turbo. Returns false
// if the GPU will take so long over the file that no other should wait for it.
bool jpeg_stage_progressive(Executor *host, const Source *source, ProgressiveJpeg *staged);
