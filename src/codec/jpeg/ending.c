// Almost any bytes are valid codes, so a decoder would fill a truncated picture from its trailer.
// Trailers of known kinds are therefore removed before anything is decoded.
#include "codec/jpeg/ending.h"

#include "codec/flaws.h"
#include "codec/jpeg/extent.h"
#include "codec/jpeg/joined.h"
#include "codec/jpeg/last_code.h"
#include "codec/jpeg/segments.h"

// Returns the offset of a trailer of a known kind that starts at or before `stop`, or the file's
// size if there is none.
static size_t start_of_known_trailer(Bytes file, const JpegFile *jpeg, JpegStop stop) {
    size_t first = jpeg->headers.size, start = jpeg_start_of_samsung_trailer(file);
    if (start <= first || start > stop.offset)
        start = file.size;
    // Finding other trailers takes a search, which is skipped for an ordinary, complete file.
    if (stop.reason == STOP_AT_END_MARKER && (stop.is_direct || stop.offset + 2 == file.size))
        return start;
    // The trailer may be another JPEG file, such as a gain map.
    if (HAS_AT(file, stop.offset, "\xff\xd8\xff"))
        start = min_size(start, stop.offset);
    // A motion photo's MP4 starts with a short box of this type, after the box's size.
    const uint8_t *type = memmem(file.data + first, stop.offset - first, "ftyp", 4);
    if (type && HAS_AT(file, (size_t)(type - file.data) - 4, "\0\0\0"))
        start = min_size(start, max_size((size_t)(type - file.data) - 4, first));
    return start;
}

// Removes padding from the end. The codes may end with one zero byte, but a longer run of zeros is
// padding.
static Bytes without_padding(Bytes image) {
    size_t size = image.size;
    while (image.data[size - 1] == 0)
        size--;
    // A zero that follows 0xff is a stuffed byte, and belongs to the codes.
    size += size < image.size && image.data[size - 1] == 0xff;
    if (image.size - size > 1)
        image.size = size;
    while (image.data[image.size - 1] == 0xff)
        image.size--;
    return image;
}

bool jpeg_find_end(Bytes file, const JpegFile *jpeg, Bytes *image, bool *has_end, Report *report) {
    JpegStop stop = jpeg_follow_markers(file, jpeg);
    if (stop.scans > JPEG_MAX_SCANS)
        return fail_corrupt(report, "jpg", "it has more than %d scans", JPEG_MAX_SCANS);
    size_t end = stop.offset + (stop.reason == STOP_AT_END_MARKER ? 2 : 0);
    if (!jpeg_check_not_joined(file, jpeg, end, report))
        return false;
    size_t trailer = start_of_known_trailer(file, jpeg, stop);
    *has_end = stop.reason == STOP_AT_END_MARKER && trailer == file.size;
    if (*has_end) {
        *image = (Bytes){file.data, end};
        return true;
    }
    *image = (Bytes){file.data, min_size(trailer, stop.offset)};
    CodesFound found = jpeg_find_last_code(image, jpeg, report);
    if (found == CODES_WHOLE)
        return true;
    if (stop.reason == STOP_AT_STRAY_MARKER && trailer == file.size)
        return fail_corrupt(report, "jpg", "a stray marker lies among its pixels");
    *image = without_padding(*image);
    // An arithmetic decoder carries on with zeros where its data end, so decoding would not reveal
    // a loss.
    return (found == CODES_UNKNOWN && !jpeg->is_arithmetic && !failed(report)) ||
           fail_truncated(report, "jpg");
}
