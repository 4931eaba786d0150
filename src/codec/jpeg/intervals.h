// A scan's coded bytes come in restart intervals, each ended by a marker.
#pragma once

#include "codec/jpeg/scan.h"
#include "codec/jpeg/segments.h"

static inline size_t jpeg_interval_count(JpegLayout layout) {
    return divide_up(jpeg_mcu_count(layout), layout.mcus_per_interval);
}

// Copies coded bytes up to the next marker, dropping the 0 that follows each 0xff. Returns how many
// it copied, which is `room` unless the coded bytes ran out.
static inline size_t jpeg_unstuff(Bytes *rest, uint8_t *target, size_t room) {
    for (size_t copied = 0;;) {
        size_t size = min_size(rest->size, room - copied);
        const uint8_t *mark = memchr(rest->data, 0xff, size);
        size = mark ? (size_t)(mark - rest->data) : size;
        bool is_stuffed = mark && HAS_AT(*rest, size, "\xff\0");
        memcpy(target + copied, rest->data, size + is_stuffed);
        copied += size + is_stuffed;
        *rest = bytes_from(*rest, is_stuffed ? size + 2 : size);
        if (!is_stuffed)
            return copied;
    }
}

// Takes the marker that ends `interval`. Returns false if the expected marker does not come next.
static inline bool jpeg_end_interval(Bytes *rest, size_t interval, size_t interval_count) {
    size_t marker =
        interval + 1 < interval_count ? MARKER_FIRST_RESTART + interval % 8 : MARKER_END;
    while (HAS_AT(*rest, 0, "\xff\xff"))
        *rest = bytes_from(*rest, 1);
    bool is_there = big_endian_at(*rest, 0, 2) == (0xff00 | marker);
    *rest = bytes_from(*rest, 2);
    return is_there;
}
