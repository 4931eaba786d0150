// A HEIF file is made of the boxes of ISO/IEC 14496-12. Each has a size, a type and a payload,
// which may hold further boxes.
#pragma once

#include "codec/cursor.h"

enum {
    BOX_HEADER_BYTES = 8,
    // The payload of a so-called full box starts with a version of one byte and flags of three.
    FULL_BOX_BYTES = 4,
};

typedef struct {
    Bytes type, payload;
} Box;

#define BOX_IS(box, name) HAS_AT((box).type, 0, name)

// Takes a big-endian number of up to four bytes. Bytes past the end read as 0.
static inline uint32_t take_integer(Bytes *rest, size_t size) {
    uint32_t value = big_endian_at(*rest, 0, size);
    *rest = bytes_from(*rest, size);
    return value;
}

// Returns false, and takes nothing, unless a whole box comes next.
static inline bool take_box(Bytes *rest, Box *box) {
    uint64_t size = big_endian_at(*rest, 0, 4);
    size_t header = size == 1 ? 2 * BOX_HEADER_BYTES : BOX_HEADER_BYTES;
    if (size == 1)
        size = (uint64_t)big_endian_at(*rest, 8, 4) << 32 | big_endian_at(*rest, 12, 4);
    else if (size == 0)
        size = rest->size;
    if (!rest->data || size < header || size > rest->size)
        return false;
    *box = (Box){.type = {rest->data + 4, 4}, .payload = {rest->data + header, size - header}};
    *rest = bytes_from(*rest, size);
    return true;
}

// Returns the payload of the first of `boxes` that has this type, or nothing.
static inline Bytes find_box(Bytes boxes, const char *type) {
    for (Box box; take_box(&boxes, &box);)
        if (bytes_match(box.type, 0, type, 4))
            return box.payload;
    return (Bytes){0};
}

// Returns what follows a file's boxes. They end where another file starts, such as the video of a
// motion photo.
static inline Bytes after_boxes(Bytes file) {
    Box box;
    for (bool goes_on = take_box(&file, &box); goes_on;)
        goes_on = !HAS_AT(file, 4, "ftyp") && take_box(&file, &box);
    return file;
}
