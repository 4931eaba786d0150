// File names and labels may hold any bytes, but messages and JSON must be valid text.
#pragma once

#include <stdio.h>

#include "base/base.h"

// Writes `text`, with \xNN for each byte that is not valid UTF-8. Control characters are escaped
// too, unless `keeps_controls` is set. It needs LC_CTYPE to be a UTF-8 locale.
void put_escaped(const char *text, bool keeps_controls, FILE *out);
