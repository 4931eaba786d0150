#include "codec/tiff/tags.h"

#include <tiffio.h>

static size_t number_at(Bytes file, size_t offset, size_t bytes) {
    size_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 |
                 big_endian_at(file, offset + (HAS_AT(file, 0, "II") ? bytes - 1 - i : i), 1);
    return number;
}

RawTag tiff_find_tag(Bytes file, size_t directory, unsigned tag) {
    bool is_big = number_at(file, 2, 2) == TIFF_VERSION_BIG;
    size_t word = is_big ? 8 : 4, count_bytes = is_big ? 8 : 2, entry_bytes = 4 + 2 * word;
    size_t count = min_size(number_at(file, directory, count_bytes), UINT16_MAX);
    for (size_t entry = directory + count_bytes; count--; entry += entry_bytes) {
        if (number_at(file, entry, 2) != tag)
            continue;
        unsigned type = (unsigned)number_at(file, entry + 2, 2);
        size_t bytes = saturating_product(number_at(file, entry + 4, word),
                                          (size_t)TIFFDataWidth((TIFFDataType)type));
        Bytes rest = bytes_from(file, bytes <= word ? entry + 4 + word
                                                    : number_at(file, entry + 4 + word, word));
        return (RawTag){type, {rest.data, bytes <= rest.size ? bytes : 0}};
    }
    return (RawTag){0};
}
