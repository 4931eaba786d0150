// Tells --skip-existing, by a file's headers, whether it is the one that the run would write.
#pragma once

#include "ops/operation.h"

bool is_finished_image(const char *path, const Codec *format, const WriteOptions *options,
                       const Frame *planned);
bool is_finished_cog(const char *path, const TileGrid *grid, const WriteOptions *options,
                     const Frame *planned);
