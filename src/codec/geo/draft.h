// The readers of tags and sidecars fill in a draft of a georeference, which the source then keeps.
#pragma once

#include "codec/geo/georeference.h"

// Returns a copy of the source's georeference, or an empty one, for a reader to change.
Georeference georeference_draft(const Source *source);
// Gives the source this georeference, unless it states nothing. It was made for an image of
// `size`, of which the source is the same or a smaller level.
void georeference_keep(Source *source, const Georeference *draft, Size size, Report *report);
