// File names and labels are any bytes; messages and JSON must stay text.
#pragma once

#include <stdio.h>

#include "base/base.h"

// Writes bytes that are not UTF-8 as \xNN, and control characters too unless they are kept.
// It needs LC_CTYPE to be a UTF-8 locale.
void put_escaped(const char *text, bool keeps_controls, FILE *out);
