// The value of --rect.
#pragma once

#include "base/report.h"
#include "kernels/drawrects.h"

// Parses X,Y,W,H, which may reach outside any image. A failure is wrong usage.
bool parse_rect(const char *text, Area *area, Report *report);
