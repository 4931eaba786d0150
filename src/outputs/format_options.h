// Refusing the options that no format of a run could heed.
#pragma once

#include "commands/job.h"

// `format` is the one that --format or -o names, or NULL. Where the inputs decide the format, an
// option passes if any format that they could lead to heeds it.
bool check_format_options(const Job *job, const Codec *format, Report *report);
