#include "codec/tiff/tags.h"

#include <tiffio.h>

// Reads a number from `part`, which is a part of `file`, in the file's byte order. Returns 0 if the
// number does not lie within `part`.
static size_t number_in(Bytes file, Bytes part, size_t offset, size_t bytes) {
    Bytes rest = bytes_from(part, offset);
    uint64_t number = 0;
    if (rest.size < bytes)
        return 0;
    memcpy(&number, rest.data, bytes);
    return file.data[0] == 'I' ? number : __builtin_bswap64(number) >> (64 - 8 * bytes);
}

static size_t number_at(Bytes file, size_t offset, size_t bytes) {
    return number_in(file, file, offset, bytes);
}

// These are the sizes of a directory's fields, which are larger in BigTIFF.
typedef struct {
    size_t word, count, entry;
} FieldBytes;

static FieldBytes field_bytes_of(Bytes file) {
    return number_at(file, 2, 2) == TIFF_VERSION_BIG
               ? (FieldBytes){.word = 8, .count = 8, .entry = 20}
               : (FieldBytes){.word = 4, .count = 2, .entry = 12};
}

static size_t value_bytes(unsigned type) {
    return (size_t)TIFFDataWidth((TIFFDataType)type);
}

size_t tiff_first_directory(Bytes file) {
    size_t word = field_bytes_of(file).word;
    return number_at(file, word, word);
}

RawDirectory tiff_directory_at(Bytes file, size_t offset) {
    FieldBytes bytes = field_bytes_of(file);
    Bytes rest = bytes_from(file, offset);
    size_t count = min_size(number_in(file, rest, 0, bytes.count), UINT16_MAX),
           link = bytes.count + count * bytes.entry;
    return (RawDirectory){.offset = offset,
                          .end = offset + min_size(link + bytes.word, rest.size),
                          .entry_count =
                              min_size(count, bytes_from(rest, bytes.count).size / bytes.entry),
                          .next = number_in(file, rest, link, bytes.word),
                          .is_cut_off = link + bytes.word > rest.size};
}

RawEntry tiff_entry_at(Bytes file, RawDirectory directory, size_t index) {
    FieldBytes bytes = field_bytes_of(file);
    size_t entry = directory.offset + bytes.count + index * bytes.entry,
           field = entry + 4 + bytes.word;
    unsigned type = (unsigned)number_at(file, entry + 2, 2);
    size_t size = saturating_product(number_at(file, entry + 4, bytes.word), value_bytes(type));
    Bytes rest = bytes_from(file, size <= bytes.word ? field : number_at(file, field, bytes.word));
    bool is_cut_off = size > rest.size;
    return (RawEntry){
        .tag = (unsigned)number_at(file, entry, 2),
        .raw = {.type = type, .values = {.data = rest.data, .size = is_cut_off ? 0 : size}},
        .is_cut_off = is_cut_off};
}

RawTag tiff_find_tag(Bytes file, size_t directory, unsigned tag) {
    FieldBytes bytes = field_bytes_of(file);
    RawDirectory found = tiff_directory_at(file, directory);
    for (size_t i = 0; i < found.entry_count; i++)
        if (number_at(file, directory + bytes.count + i * bytes.entry, 2) == tag)
            return tiff_entry_at(file, found, i).raw;
    return (RawTag){.values = {.data = file.data}};
}

size_t tiff_value_count(RawTag raw) {
    return raw.values.size / max_size(value_bytes(raw.type), 1);
}

size_t tiff_value_at(Bytes file, RawTag raw, size_t index) {
    size_t bytes = max_size(value_bytes(raw.type), 1);
    return number_in(file, raw.values, index * bytes, bytes);
}
