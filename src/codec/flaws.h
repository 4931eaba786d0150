// Every reader reports a bad file through these functions. `format` is the codec's name.
#pragma once

#include "codec/codec.h"
#include "codec/cursor.h"

// Fails if the image is empty, if it exceeds the pixel limit, or if its pixels need at least
// `min_bytes` and the file has only `present_bytes` for them.
bool check_stated_size(const Source *source, size_t min_bytes, size_t present_bytes,
                       Report *report);

// Reports a flaw that loses no pixels. It is a warning, unless reading is strict, when it is an
// error.
bool note_damage(const ReadOptions *options, Report *report, const char *format, const char *flaw,
                 ...) PRINTF_LIKE(4);

// Notes that some of the source's place or GDAL items could not be read. The source can still be
// described and loaded, and the message becomes an error only for a result that would lose them.
void refuse_results(Source *source, Report *report, const char *message, ...) PRINTF_LIKE(3);

// Warns that editing in place does not keep `what`.
void warn_of_loss(Report *report, const char *what);
void warn_of_gain_map(Report *report);

// These return false, like `fail`.
bool fail_truncated(Report *report, const char *format);
bool fail_corrupt(Report *report, const char *format, const char *cause, ...) PRINTF_LIKE(3);
bool fail_unsupported(Report *report, const char *what);
bool fail_no_page(Report *report, size_t page, size_t count);
// `remark` follows the word "pages" in the message.
bool fail_many_pages(Report *report, size_t count, const char *remark, bool is_in_archive);
