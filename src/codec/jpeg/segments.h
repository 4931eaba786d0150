// A JPEG file is a run of segments, each after a marker. Coded pixels lie between them.
#pragma once

#include "codec/cursor.h"

enum {
    MARKER_BASELINE = 0xc0,
    MARKER_EXTENDED = 0xc1,
    MARKER_HUFFMAN_TABLE = 0xc4,
    MARKER_ARITHMETIC_TABLE = 0xcc,
    MARKER_LAST_FRAME = 0xcf,
    MARKER_FIRST_RESTART = 0xd0,
    MARKER_START = 0xd8,
    MARKER_END = 0xd9,
    MARKER_SCAN = 0xda,
    MARKER_QUANTIZERS = 0xdb,
    MARKER_RESTART_INTERVAL = 0xdd,
    MARKER_JFIF = 0xe0,
    MARKER_EXIF = 0xe1,
    MARKER_ICC = 0xe2,
    MARKER_PHOTOSHOP = 0xed,
    MARKER_ADOBE = 0xee,
    MARKER_LAST_APPLICATION = 0xef,
    MARKER_JPEG_LS = 0xf7,
    MARKER_COMMENT = 0xfe,
};

typedef struct {
    uint8_t marker;
    Bytes payload;
} Segment;

static inline bool marker_is_frame(uint8_t marker) {
    return marker >= MARKER_BASELINE && marker <= MARKER_LAST_FRAME &&
           marker != MARKER_HUFFMAN_TABLE && marker != MARKER_ARITHMETIC_TABLE;
}

// Takes the next segment, and skips whatever lies before its marker, including coded pixels.
// Returns false at the end of the file.
static inline bool take_segment(Bytes *rest, Segment *segment) {
    do {
        const uint8_t *found = rest->size > 1 ? memchr(rest->data, 0xff, rest->size - 1) : NULL;
        if (!found)
            return false;
        *rest = bytes_from(*rest, (size_t)(found - rest->data) + 1);
    } while (rest->data[0] == 0 || rest->data[0] == 0xff);
    *segment = (Segment){.marker = rest->data[0], .payload = {rest->data + 1, 0}};
    bool stands_alone = segment->marker < MARKER_BASELINE ||
                        (segment->marker >= MARKER_FIRST_RESTART && segment->marker <= MARKER_END);
    size_t length = stands_alone ? 0 : max_size(big_endian_at(*rest, 1, 2), 2);
    if (1 + length > rest->size)
        return false;
    if (length)
        segment->payload = (Bytes){rest->data + 3, length - 2};
    *rest = bytes_from(*rest, 1 + length);
    return true;
}
