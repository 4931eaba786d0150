// The check of an option that gives a pixel size.
#pragma once

#include "base/report.h"

static inline bool check_microns(const char *option, double microns, Report *report) {
    return (microns >= 1e-6 && microns <= 1e12) ||
           fail_as(report, FAILURE_USAGE,
                   "%s takes a number of microns above 0, such as 0.5, not %g", option, microns);
}
