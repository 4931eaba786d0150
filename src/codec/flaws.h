// What every reader says of a file that it cannot trust. `format` is the codec's name.
#pragma once

#include "codec/codec.h"
#include "codec/cursor.h"

// Refuses an empty image, one above the pixel limit, and one whose pixels need at least
// `min_bytes` of a file that has only `present_bytes` for them.
bool check_stated_size(const Source *source, size_t min_bytes, size_t present_bytes,
                       Report *report);

// For a flaw that leaves all pixels there. It warns, and fails only a strict reading.
bool note_damage(const ReadOptions *options, Report *report, const char *format, const char *flaw,
                 ...) PRINTF_LIKE(4);

// For editing in place.
void warn_of_loss(Report *report, const char *what);

// These return false, like `fail`.
bool fail_truncated(Report *report, const char *format);
bool fail_corrupt(Report *report, const char *format, const char *cause, ...) PRINTF_LIKE(3);
bool fail_unsupported(Report *report, const char *what);
