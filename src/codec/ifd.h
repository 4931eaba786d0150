// These functions read the directories (IFDs) of a block that is laid out like a TIFF file, as EXIF
// and MPF blocks are. Offsets count from the block's byte-order mark, and bytes past its end read
// as 0.
#pragma once

#include "codec/cursor.h"

enum {
    // An entry holds a tag, a type, a count, and either the value or its offset.
    IFD_ENTRY_BYTES = 12,
    IFD_VALUE_IN_ENTRY = 8,
    IFD_TYPE_UTF8 = 129,
};

typedef struct {
    unsigned tag, type;
    Bytes value; // empty if the type is unknown, or if the value does not lie within the block
} IfdEntry;

static inline size_t ifd_number(Bytes block, size_t offset, size_t bytes) {
    return HAS_AT(block, 0, "II") ? little_endian_at(block, offset, bytes)
                                  : big_endian_at(block, offset, bytes);
}

static inline size_t ifd_first_directory(Bytes block) {
    return ifd_number(block, 4, 4);
}

// Returns the number of entries that lie within the block. An offset of 0 means no directory.
static inline size_t ifd_entry_count(Bytes block, size_t directory) {
    size_t room = bytes_from(block, directory + 2).size / IFD_ENTRY_BYTES;
    return directory ? min_size(ifd_number(block, directory, 2), room) : 0;
}

static inline size_t ifd_entry_offset(size_t directory, size_t index) {
    return directory + 2 + IFD_ENTRY_BYTES * index;
}

// Returns the size of one value of this type, or 0 if the type is unknown.
static inline size_t ifd_type_bytes(unsigned type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    return type < COUNT_OF(sizes) ? sizes[type] : type == IFD_TYPE_UTF8;
}

static inline IfdEntry ifd_entry(Bytes block, size_t directory, size_t index) {
    size_t offset = ifd_entry_offset(directory, index), field = offset + IFD_VALUE_IN_ENTRY;
    unsigned type = (unsigned)ifd_number(block, offset + 2, 2);
    size_t size = ifd_number(block, offset + 4, 4) * ifd_type_bytes(type);
    Bytes rest = bytes_from(block, size <= 4 ? field : ifd_number(block, field, 4));
    return (IfdEntry){.tag = (unsigned)ifd_number(block, offset, 2),
                      .type = type,
                      .value = {rest.data, size <= rest.size ? size : 0}};
}

// Returns the tag's value, which is empty if the directory has no such tag.
static inline Bytes ifd_find(Bytes block, size_t directory, unsigned tag) {
    for (size_t i = 0; i < ifd_entry_count(block, directory); i++)
        if (ifd_number(block, ifd_entry_offset(directory, i), 2) == tag)
            return ifd_entry(block, directory, i).value;
    return (Bytes){block.data, 0};
}
