#include "codec/jpeg/extent.h"

#include "codec/jpeg/segments.h"

enum {
    SEF_HEADER_BYTES = 12, // "SEFH", a version, and the number of entries
    SEF_ENTRY_BYTES = 12,  // a block's kind, how far before the header it starts, and its size
    SEF_FOOTER_BYTES = 8,  // the size of the header and the entries, and "SEFT"
};

JpegStop jpeg_follow_markers(Bytes file, const JpegFile *jpeg) {
    JpegStop stop = {.reason = STOP_AT_FILE_END, .offset = file.size};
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
    JpegStop stop = jpeg_follow_markers(file, jpeg);
    return stop.reason == STOP_AT_END_MARKER           ? stop.offset + 2
           : HAS_AT(file, stop.offset, "\xff\xd8\xff") ? stop.offset
                                                       : 0;
}

size_t jpeg_start_of_samsung_trailer(Bytes file) {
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
    return footer && jpeg_start_of_samsung_trailer((Bytes){file.data, end}) <= start ? end : start;
}
