// Almost any bytes are valid codes, so a decoder would fill a truncated picture from its trailer.
// Trailers of known kinds are therefore removed before anything is decoded.
#include "codec/jpeg/ending.h"

#include "codec/flaws.h"
#include "codec/jpeg/last_code.h"
#include "codec/jpeg/segments.h"

enum {
    // Each scan walks the whole image, so a small file with very many scans would take hours.
    MAX_SCANS = 256,
    SEF_HEADER_BYTES = 12, // "SEFH", a version, and the number of entries
    SEF_ENTRY_BYTES = 12,  // a block's kind, how far before the header it starts, and its size
    SEF_FOOTER_BYTES = 8,  // the size of the header and the entries, and "SEFT"
};

// This says where following the markers after the headers stopped, and why.
typedef struct {
    enum {
        STOP_AT_FILE_END,
        STOP_AT_END_MARKER,
        STOP_AT_STRAY_MARKER,
    } reason;
    size_t offset; // the marker's offset, or the file's size
    size_t scans;  // the number of scans before the stop
    // Only restart markers lie between the first scan's header and the stop.
    bool is_direct;
} Stop;

static Stop follow_markers(Bytes file, const JpegFile *jpeg) {
    Stop stop = {.reason = STOP_AT_FILE_END, .offset = file.size};
    Segment segment;
    size_t restarts = 0, others = 0;
    for (Bytes rest = bytes_from(file, jpeg->headers.size); take_segment(&rest, &segment);) {
        uint8_t marker = segment.marker;
        if (marker == MARKER_SCAN) {
            restarts = 0;
            stop.scans++;
        }
        bool is_restart = marker >= MARKER_FIRST_RESTART && marker < MARKER_START;
        if (marker == MARKER_END || marker < MARKER_BASELINE || marker == MARKER_START ||
            marker_is_frame(marker) ||
            (is_restart && marker != MARKER_FIRST_RESTART + restarts++ % 8)) {
            stop.reason = marker == MARKER_END ? STOP_AT_END_MARKER : STOP_AT_STRAY_MARKER;
            // A frame's marker has a length field after it.
            size_t lead = marker_is_frame(marker) ? 4 : 2;
            stop.offset = (size_t)(segment.payload.data - file.data) - lead;
            break;
        }
        others += !is_restart;
    }
    stop.is_direct = others == 1;
    return stop;
}

size_t jpeg_image_size(Bytes file, const JpegFile *jpeg) {
    Stop stop = follow_markers(file, jpeg);
    return stop.reason == STOP_AT_END_MARKER           ? stop.offset + 2
           : HAS_AT(file, stop.offset, "\xff\xd8\xff") ? stop.offset
                                                       : 0;
}

// Returns the offset of Samsung's trailer, or the file's size if there is none. The trailer is a
// series of blocks followed by their index.
static size_t start_of_sef(Bytes file) {
    size_t footer = file.size - SEF_FOOTER_BYTES, index_bytes = little_endian_at(file, footer, 4);
    if (!HAS_AT(file, footer + 4, "SEFT") || index_bytes > footer ||
        !HAS_AT(file, footer - index_bytes, "SEFH"))
        return file.size;
    size_t header = footer - index_bytes, start = header;
    for (size_t entry = header + SEF_HEADER_BYTES; entry + SEF_ENTRY_BYTES <= footer;
         entry += SEF_ENTRY_BYTES) {
        size_t distance = little_endian_at(file, entry + 4, 4);
        if (distance <= header && bytes_match(file, header - distance, file.data + entry, 4))
            start = min_size(start, header - distance);
    }
    return start;
}

size_t jpeg_skip_samsung_trailer(Bytes file, size_t start) {
    // A block starts with two zeros, its kind, and the length of its name.
    size_t name_bytes = little_endian_at(file, start + 4, 4);
    if (!HAS_AT(file, start, "\0\0") || !big_endian_at(file, start + 2, 2) || !name_bytes ||
        name_bytes > UINT8_MAX)
        return start;
    const uint8_t *footer = memmem(file.data + start, file.size - start, "SEFT", 4);
    size_t end = footer ? (size_t)(footer - file.data) + 4 : 0;
    return footer && start_of_sef((Bytes){file.data, end}) <= start ? end : start;
}

// Returns the offset of a trailer of a known kind that starts at or before `stop`, or the file's
// size if there is none.
static size_t start_of_known_trailer(Bytes file, const JpegFile *jpeg, Stop stop) {
    size_t first = jpeg->headers.size, start = start_of_sef(file);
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
    Stop stop = follow_markers(file, jpeg);
    if (stop.scans > MAX_SCANS)
        return fail_corrupt(report, "jpg", "it has more than %d scans", MAX_SCANS);
    size_t trailer = start_of_known_trailer(file, jpeg, stop);
    *has_end = stop.reason == STOP_AT_END_MARKER && trailer == file.size;
    if (*has_end) {
        *image = (Bytes){file.data, stop.offset + 2};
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
