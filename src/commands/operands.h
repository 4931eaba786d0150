// Catching an output that was given as an operand, as ImageMagick and vips take it.
#pragma once

#include "base/report.h"

// This is for a command line without -o. It fails if there are two operands, and only the first
// exists.
bool check_last_operand_is_no_output(char *const *operands, size_t count, Report *report);
