#pragma once

#include "codec/format.h"

// By content. FORMAT_NONE comes with a failure that names what the file is, where that is known.
Format recognise_format(Bytes file, Report *report);
