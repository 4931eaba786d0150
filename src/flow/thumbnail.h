// The thumbnail on which a slide's tissue is found. It is a piece of its own, on the CPU.
#pragma once

#include "base/file.h"
#include "flow/flow.h"
#include "ops/tissue.h"

// `source` is open on the bytes of `file`, at any level. The caller frees the map's bits.
bool map_tissue(const Source *source, const FileBuffer *file, const Flow *flow, TissueMap *map,
                Report *report);
