// Several files that were joined end to end, as `cat` joins them, are not read as the first alone.
#pragma once

#include "base/report.h"

typedef struct {
    size_t count;
    bool may_be_more;   // The end of the last one could not be found.
    bool has_remainder; // Bytes of no known kind follow the last one.
} JoinedFiles;

// Counts the image files that follow one another from the start of `rest`, with any padding or
// videos between them.
JoinedFiles count_joined_files(Bytes rest);

// `count` includes the first file. Returns false.
bool fail_joined(Report *report, size_t count, bool may_be_more);

// `rest` is what follows the end of a file. This fails if it starts with another image file.
bool check_not_joined(Bytes rest, Report *report);
