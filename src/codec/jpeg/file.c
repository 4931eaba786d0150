#include "codec/jpeg/file.h"

#include <stdlib.h>

#include "codec/flaws.h"
#include "codec/jpeg/segments.h"

enum {
    // These are bit fields of a start-of-frame marker.
    FRAME_PROCESS = 3, // all set for lossless
    FRAME_PROGRESSIVE = 2,
    FRAME_HIERARCHICAL = 4,
    FRAME_ARITHMETIC = 8,
    ADOBE_TRANSFORM_OFFSET = 11,
};

static bool parse_frame(Segment frame, JpegFile *jpeg, Report *report) {
    Bytes fields = frame.payload;
    size_t bits = big_endian_at(fields, 0, 1), components = big_endian_at(fields, 5, 1);
    if (jpeg->components || components == 0 || fields.size != 6 + 3 * components)
        return fail_corrupt(report, "jpg", "its frame header is malformed");
    if ((frame.marker & FRAME_PROCESS) == FRAME_PROCESS)
        return fail_unsupported(report, "lossless JPEG");
    if (frame.marker & FRAME_HIERARCHICAL)
        return fail_unsupported(report, "hierarchical JPEG");
    if (bits != 8)
        return bits == 12 ? fail_unsupported(report, "12-bit JPEG")
                          : fail_corrupt(report, "jpg", "it claims %zu bits a sample", bits);
    if (components == 2 || components > 4)
        return fail_unsupported(report, "JPEG that is not grey, colour or CMYK");
    jpeg->height = big_endian_at(fields, 1, 2);
    jpeg->width = big_endian_at(fields, 3, 2);
    jpeg->components = components;
    jpeg->is_sequential_huffman = frame.marker <= MARKER_EXTENDED;
    jpeg->is_progressive = (frame.marker & FRAME_PROCESS) == FRAME_PROGRESSIVE;
    jpeg->is_arithmetic = frame.marker & FRAME_ARITHMETIC;
    for (size_t i = 0; i < components; i++)
        jpeg->sampling[i] = fields.data[7 + 3 * i];
    jpeg->is_rgb = HAS_AT(fields, 6, "R") && HAS_AT(fields, 9, "G") && HAS_AT(fields, 12, "B");
    return true;
}

// As in libjpeg, JFIF's segment decides first, then Adobe's, and then the components' names.
static void settle_colours(JpegFile *jpeg, Bytes adobe) {
    if (adobe.size > ADOBE_TRANSFORM_OFFSET)
        jpeg->is_rgb = adobe.data[ADOBE_TRANSFORM_OFFSET] == 0;
    jpeg->is_rgb &= jpeg->components == 3 && !jpeg->jfif.size;
}

bool jpeg_parse(Bytes file, JpegFile *jpeg, Report *report) {
    *jpeg = (JpegFile){0};
    Segment segment;
    Bytes adobe = {0};
    for (Bytes rest = file; take_segment(&rest, &segment);) {
        Bytes payload = segment.payload;
        jpeg->has_stray_bytes |= file.data[jpeg->headers.size] != 0xff;
        jpeg->has_one_scan =
            !jpeg->is_progressive && big_endian_at(payload, 0, 1) == jpeg->components;
        if (segment.marker == MARKER_SCAN || segment.marker == MARKER_END) {
            settle_colours(jpeg, adobe);
            return (segment.marker == MARKER_SCAN && jpeg->components) ||
                   fail_corrupt(report, "jpg", "it lacks a frame header or a scan");
        }
        if (segment.marker == MARKER_ADOBE && HAS_AT(payload, 0, "Adobe"))
            adobe = payload;
        if (segment.marker == MARKER_JPEG_LS)
            return fail_unsupported(report, "JPEG-LS");
        if (marker_is_frame(segment.marker) && !parse_frame(segment, jpeg, report))
            return false;
        if (segment.marker == MARKER_EXIF && HAS_AT(payload, 0, "Exif\0") && !jpeg->exif.size)
            jpeg->exif = bytes_from(payload, 6);
        if (segment.marker == MARKER_JFIF && HAS_AT(payload, 0, "JFIF\0") && !jpeg->jfif.size)
            jpeg->jfif = payload;
        jpeg->has_picture_list |= segment.marker == MARKER_ICC && HAS_AT(payload, 0, "MPF\0");
        if (segment.marker == MARKER_RESTART_INTERVAL)
            jpeg->restart_interval = big_endian_at(payload, 0, 2);
        jpeg->headers = (Bytes){file.data, file.size - rest.size};
    }
    return fail_truncated(report, "jpg");
}

size_t jpeg_gather_icc(Bytes headers, uint8_t *target) {
    Bytes parts[UINT8_MAX + 1] = {0};
    size_t count = 0, size = 0;
    Segment segment;
    while (take_segment(&headers, &segment)) {
        Bytes payload = segment.payload;
        if (segment.marker == MARKER_ICC && HAS_AT(payload, 0, JPEG_ICC_NAME "\0")) {
            parts[big_endian_at(payload, JPEG_ICC_LEAD - 2, 1)] =
                bytes_from(payload, JPEG_ICC_LEAD);
            count = big_endian_at(payload, JPEG_ICC_LEAD - 1, 1);
        }
    }
    for (size_t number = 1; number <= count; number++) {
        if (!parts[number].size)
            return 0;
        if (target)
            memcpy(target + size, parts[number].data, parts[number].size);
        size += parts[number].size;
    }
    return size;
}

bool jpeg_insert_icc(Bytes *file, Bytes icc) {
    size_t count = divide_up(icc.size, JPEG_ICC_PART_BYTES);
    size_t added = count * (4 + JPEG_ICC_LEAD) + icc.size;
    // JFIF's segment has to stay first.
    size_t offset = 2 + (HAS_AT(*file, 2, "\xff\xe0") ? 2 + big_endian_at(*file, 4, 2) : 0);
    uint8_t *memory = realloc((void *)file->data, file->size + added);
    if (!memory)
        return false;
    uint8_t *next = memory + offset;
    memmove(next + added, next, file->size - offset);
    for (size_t number = 1; number <= count; number++) {
        size_t size = min_size(icc.size, JPEG_ICC_PART_BYTES), length = 2 + JPEG_ICC_LEAD + size;
        next = mempcpy(next, (uint8_t[]){0xff, MARKER_ICC, (uint8_t)(length >> 8), (uint8_t)length},
                       4);
        next = mempcpy(next, JPEG_ICC_NAME, sizeof JPEG_ICC_NAME);
        next = mempcpy(next, (uint8_t[]){(uint8_t)number, (uint8_t)count}, 2);
        next = mempcpy(next, icc.data, size);
        icc = bytes_from(icc, size);
    }
    *file = (Bytes){memory, file->size + added};
    return true;
}
