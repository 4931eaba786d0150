#include "codec/tiff/stack.h"

const char *keep_channel_name(Source *source, const char *name, size_t length, Report *report) {
    size_t kept = min_size(length, MAX_CHANNEL_NAME_BYTES);
    while (kept && kept < length && (name[kept] & 0xc0) == 0x80)
        kept--;
    return kept ? source_keep_text(source, name, kept, report) : NULL;
}

bool check_channel_count(size_t count, Report *report) {
    return count <= MAX_BANDS ||
           fail(report, "%zu channels are more than the limit of %d; save fewer in one file", count,
                MAX_BANDS);
}
